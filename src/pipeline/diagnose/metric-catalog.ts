import { OF_CONTAINERS } from "../../collector/container-metrics.ts";
import type { Query } from "../../collector/reader.ts";

export const CPU = "container_cpu_usage_seconds_total";
export const MEMORY = "container_memory_working_set_bytes";
export const OWNER = "kube_pod_owner";
export const PHASE = "kube_pod_status_phase";
const REQUESTS = "kube_pod_container_resource_requests";
export const LIMITS = "kube_pod_container_resource_limits";
const PERIODS = "container_cpu_cfs_periods_total";
const HPA = "horizontalpodautoscaler";

/** What else one cluster shows, which tells a metric that is dropped from one that has nothing to report. */
export interface Evidence {
  has(metric: string): boolean;
  hasOwnerKind(kind: string): boolean;
  hasCpuLimits: boolean;
  wholeCluster: boolean;
}

/** `maybe`: there is no way to tell whether the cluster has anything for the metric to report. */
export type Expectation = "yes" | "no" | "maybe";

export interface MetricFacts extends Pick<Query, "matchers" | "subject"> {
  name: string;
  need: "required" | "important" | "minor";
  /** Always, unless given. */
  expected?(evidence: Evidence): Expectation;
  /** Follows "Without it, ". */
  cost: string;
  fix: string;
  /** Its series belong to no namespace. */
  clusterWide?: true;
}

function fromKubelet(
  name: string,
  need: MetricFacts["need"],
  cost: string,
  more: Partial<MetricFacts> = {},
): MetricFacts {
  const fix = `Scrape each kubelet's /metrics/cadvisor (kube-prometheus-stack: kubelet.serviceMonitor.cAdvisor: true), and let ${name} through that job's metric_relabel_configs and any allow-list.`;
  return { name, need, cost, fix, matchers: OF_CONTAINERS, ...more };
}

function fromState(
  name: string,
  resource: string,
  need: MetricFacts["need"],
  cost: string,
  { since = "2.0", ...more }: Partial<MetricFacts> & { since?: string } = {},
): MetricFacts {
  const fix = `Run kube-state-metrics ${since} or later with ${resource} in --resources, and let ${name} through --metric-allowlist, --metric-denylist and metric_relabel_configs.`;
  return { name, need, cost, fix, ...more };
}

const ifOwnedBy =
  (kind: string, otherwise: Expectation) =>
  (evidence: Evidence): Expectation =>
    evidence.hasOwnerKind(kind) ? "yes" : otherwise;

const ifAnyOf =
  (metrics: string[], otherwise: Expectation) =>
  (evidence: Evidence): Expectation =>
    metrics.some(evidence.has) ? "yes" : otherwise;

const maybe = (): Expectation => "maybe";
const maybeIfJobs = ({ hasOwnerKind }: Evidence): Expectation => (hasOwnerKind("Job") ? "maybe" : "no");
const ifCpuLimits = ({ hasCpuLimits }: Evidence): Expectation => (hasCpuLimits ? "yes" : "no");

const HPA_METRICS = [`kube_${HPA}_info`, `kube_${HPA}_spec_target_metric`, `kube_${HPA}_spec_max_replicas`] as const;
const ofAutoscalers = { subject: HPA, expected: ifAnyOf([...HPA_METRICS], "maybe") };
const KILL_REASON = "kube_pod_container_status_last_terminated_reason";

function labelsMetric(object: "pod" | "namespace", cost: string): MetricFacts {
  const fix = `Start kube-state-metrics with --metric-labels-allowlist=${object}s=[LABEL,…], naming the labels that the config file uses.`;
  return fromState(`kube_${object}_labels`, `${object}s`, "minor", cost, {
    fix,
    ...(object !== "pod" && { subject: object }),
  });
}

// biome-ignore format: a table reads best with one entry in two lines
export const METRICS: readonly MetricFacts[] = [
  fromKubelet(CPU, "required", "there is no CPU usage to advise from"),
  fromKubelet(MEMORY, "required", "there is no memory usage to advise from"),
  fromState(OWNER, "pods", "required", "pods cannot be put into workloads"),
  fromState("kube_replicaset_owner", "replicasets", "required", "pods cannot be traced to their Deployments",
    { subject: "replicaset", expected: ifOwnedBy("ReplicaSet", "no") }),
  fromState(REQUESTS, "pods", "required", "today's requests are not known",
    { expected: (evidence) => (evidence.wholeCluster || evidence.has(LIMITS) ? "yes" : "maybe") }),
  fromState(LIMITS, "pods", "required", "today's limits are not known", { expected: ifAnyOf([PERIODS], "maybe") }),

  fromState(KILL_REASON, "pods", "important", "OOM kills go unseen, and a limit that killed may be advised again",
    { expected: ifAnyOf(["kube_pod_container_status_last_terminated_timestamp"], "maybe") }),
  fromState("kube_pod_container_status_terminated_reason", "pods", "important", "OOM kills of Jobs go unseen",
    { expected: maybeIfJobs }),
  fromState("kube_pod_container_status_restarts_total", "pods", "important", "repeated OOM kills cannot be told apart"),
  fromKubelet(PERIODS, "important", "CPU throttling goes unseen", { expected: ifCpuLimits }),
  fromKubelet("container_cpu_cfs_throttled_periods_total", "important", "CPU throttling goes unseen",
    { expected: ifCpuLimits }),
  fromKubelet("container_memory_rss", "important", "page cache passes for need, and some limits rise for nothing"),
  fromState(PHASE, "pods", "important", "pods that have finished cannot be told from running ones"),
  fromState("kube_pod_container_info", "pods", "important", "Java images are not recognised"),
  fromState("kube_pod_init_container_info", "pods", "important", "native sidecars pass for init containers",
    { since: "2.11", expected: ifAnyOf(["kube_pod_init_container_resource_requests"], "no") }),
  fromState("kube_pod_init_container_resource_requests", "pods", "important",
    "init containers and native sidecars seem to have no requests",
    { expected: (evidence) => (evidence.has("kube_pod_init_container_info") ? "maybe" : "no") }),
  fromState("kube_pod_init_container_resource_limits", "pods", "important",
    "init containers and native sidecars seem to have no limits",
    { expected: (evidence) => (evidence.has("kube_pod_init_container_info") ? "maybe" : "no") }),
  fromState(HPA_METRICS[0], `${HPA}s`, "important", "an autoscaler cannot be linked to its workload",
    { ...ofAutoscalers, since: "2.3" }),
  fromState(HPA_METRICS[1], `${HPA}s`, "important", "an autoscaled workload keeps its CPU request", ofAutoscalers),
  fromState(HPA_METRICS[2], `${HPA}s`, "important", "an autoscaler at its maximum goes unseen", ofAutoscalers),
  fromState("kube_limitrange", "limitranges", "important", "advice may be refused by a LimitRange",
    { subject: "limitrange", expected: maybe }),
  fromState("kube_resourcequota", "resourcequotas", "important", "advice may remove a limit that a quota demands",
    { subject: "resourcequota", expected: maybe }),
  fromState("kube_job_owner", "jobs", "important", "a Job is traced to its CronJob by name alone",
    { subject: "job_name", expected: ifOwnedBy("Job", "no") }),
  fromState("kube_cronjob_info", "cronjobs", "important", "a CronJob that is idle cannot be told from a deleted one",
    { subject: "cronjob", expected: maybeIfJobs }),
  fromState("kube_replicationcontroller_owner", "replicationcontrollers", "important",
    "each revision of a DeploymentConfig is a workload of its own",
    { subject: "replicationcontroller", expected: ifOwnedBy("ReplicationController", "no") }),

  fromState("kube_deployment_spec_replicas", "deployments", "minor", "a Deployment scaled to zero is not listed",
    { subject: "deployment", expected: ifOwnedBy("ReplicaSet", "no") }),
  fromState("kube_statefulset_replicas", "statefulsets", "minor", "a StatefulSet scaled to zero is not listed",
    { subject: "statefulset", expected: ifOwnedBy("StatefulSet", "no") }),
  fromState("kube_daemonset_status_desired_number_scheduled", "daemonsets", "minor",
    "a DaemonSet with no pod is not listed", { subject: "daemonset", expected: ifOwnedBy("DaemonSet", "no") }),
  fromState("kube_node_status_allocatable", "nodes", "minor", "a pod that fits no node goes unseen",
    { subject: "node", clusterWide: true }),
  fromState("kube_pod_container_status_last_terminated_timestamp", "pods", "minor",
    "an OOM kill is dated by when it was first seen", { since: "2.12", expected: ifAnyOf([KILL_REASON], "no") }),
  fromState("kube_pod_created", "pods", "minor", "finding a workload's newest pod takes a larger query"),
  fromState("kube_pod_status_ready_time", "pods", "minor", "start-up time is not known", { since: "2.8" }),
  fromState("kube_pod_container_state_started", "pods", "minor", "start-up time is not known"),
  fromState("kube_pod_status_reason", "pods", "minor", "evictions go unseen in outcomes"),
  labelsMetric("pod", "`teams`, `groups` and overrides cannot match pod labels"),
  labelsMetric("namespace", "`teams` cannot match namespace labels"),
];
