import type { GroupRule } from "../../config/sections/groups.ts";
import { type WorkloadId, workloadKey } from "../../kubernetes/workload.ts";
import { findLastPods, findWorkloadsWithPods } from "../../store/history/pods.ts";
import { HOUR, STEP, type TimeRange } from "../../time.ts";
import { ownLabel } from "../reader.ts";
import type { Run } from "../run.ts";
import { type PodSpec, readPodSpecs } from "./pod-specs.ts";
import { objectKey, type StateReader } from "./state-reader.ts";
import type { WorkloadSnapshot } from "./types.ts";

export interface IdleWorkload {
  workload: WorkloadId;
  pod: string;
  spec: PodSpec;
}

interface IdleInput {
  run: Run;
  state: StateReader;
  clusters: readonly string[];
  window: TimeRange;
  groups: readonly GroupRule[];
  /** The keys of the workloads that have pods now. */
  listed: ReadonlySet<string>;
  previous: ReadonlyMap<string, WorkloadSnapshot>;
}

/** The kinds that have a series of their own, so that they are known to exist without a pod. */
const EXISTENCE_METRICS = {
  Deployment: "kube_deployment_spec_replicas",
  StatefulSet: "kube_statefulset_replicas",
  DaemonSet: "kube_daemonset_status_desired_number_scheduled",
  CronJob: "kube_cronjob_info",
};

/** Workloads that exist without a pod, each with the spec of the pod that it ran last. */
export async function readIdleWorkloads(input: IdleInput): Promise<{ idle: IdleWorkload[]; neverRan: WorkloadId[] }> {
  const { run, state, listed, previous } = input;
  const existing = new Map((await readExisting(input)).map((workload) => [workloadKey(workload), workload]));
  const workloads = [...existing].filter(([key]) => !listed.has(key)).map(([, workload]) => workload);
  await run.ids.addWorkloads(workloads);
  const lastPods = await findLastPods(
    run.db,
    workloads.map((workload) => run.ids.workloadId(workload)),
    state.at,
  );
  const found = workloads.map((workload) => ({
    workload,
    last: lastPods.get(run.ids.workloadId(workload)),
    known: previous.get(workloadKey(workload)),
  }));

  const spans = found.flatMap(({ workload, last, known }) => {
    if (!last || last.pod === known?.pod) return [];
    const start = last.hasUsage ? last.seen.end - HOUR - STEP : last.seen.start;
    return [{ namespace: workload.namespace, pod: last.pod, start, end: last.seen.end }];
  });
  const since = spans.reduce((earliest, { start }) => Math.min(earliest, start), state.at);
  const specs = await readPodSpecs(state, state.ofPastPods(spans, { start: since, end: state.at }));

  const idle: IdleWorkload[] = [];
  const neverRan: WorkloadId[] = [];
  for (const { workload, last, known } of found) {
    const spec = last && specs.get(objectKey(workload, last.pod));
    if (last && spec) idle.push({ workload, pod: last.pod, spec });
    else if (known)
      idle.push({ workload, pod: known.pod, spec: { containers: known.containers, labels: known.podLabels } });
    else neverRan.push(workload);
  }
  return { idle, neverRan };
}

async function readExisting({ run, state, clusters, window, groups }: IdleInput): Promise<WorkloadId[]> {
  const { db, sourceId, namespaces } = run;
  const withSeries = Object.entries(EXISTENCE_METRICS).map(async ([kind, metric]) => {
    const subject = kind.toLowerCase();
    const rows = await state.within({ namespaces })({ metric, subject });
    return rows.map(({ labels }) => ({
      cluster: state.clusterOf(labels),
      namespace: ownLabel(labels, "namespace"),
      kind,
      name: ownLabel(labels, subject),
    }));
  });
  // A group exists while it has had a pod in the window, and its rule is still in the config.
  const grouped =
    groups.length > 0 ? await findWorkloadsWithPods(db, { sourceId, namespaces, kinds: ["Group"], range: window }) : [];
  const configured = grouped.filter(
    ({ cluster, name }) => clusters.includes(cluster) && groups.some((rule) => name.startsWith(`${rule.name}-`)),
  );
  return [...(await Promise.all(withSeries)).flat(), ...configured];
}
