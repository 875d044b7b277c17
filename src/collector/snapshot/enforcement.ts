import { batches, flatMapWithLookahead, groupBy } from "../../lib/collections.ts";
import { sum } from "../../lib/statistics.ts";
import { ALLOW_LIST_PROBE } from "../../model/blind-spots.ts";
import type { ContainerFacts, WorkloadFacts } from "../../model/facts.ts";
import { IMPOSSIBLE } from "../../model/quantity.ts";
import { type QosClass, qosClassOf, type ResourceField } from "../../model/resources.ts";
import type { Sample } from "../../prometheus/types.ts";
import { CPU_OR_MEMORY, isOtherLimit, OF_CONTAINERS } from "../container-metrics.ts";
import type { ListedWorkload } from "./listed-workloads.ts";
import { objectKey, type StateQuery, type StateReader } from "./state-reader.ts";
import type { KeptSeries } from "./types.ts";

const MEMORY_LIMIT = "container_spec_memory_limit_bytes";
const QOS_CLASS = "kube_pod_status_qos_class";
/** From the scheduler's /metrics/resources, which counts pod-level resources. */
const POD_REQUEST = "kube_pod_resource_request";
const INIT_REQUESTS = "kube_pod_init_container_resource_requests";
export const ENFORCEMENT_METRICS = [MEMORY_LIMIT, QOS_CLASS, POD_REQUEST, INIT_REQUESTS];

type Enforcement = Pick<WorkloadFacts, "containers" | "hasPodResources">;
type PodRows = Map<string, Sample[]>;

/**
 * Holds each spec against what the node and the scheduler say of its pod. kube-state-metrics shows a resize that was never
 * granted, and does not show pod-level resources. The result is by the pod's `objectKey`.
 */
export async function readEnforcement(
  state: StateReader,
  running: readonly ListedWorkload[],
  kept: ReadonlyMap<string, KeptSeries>,
  podsPerShard: number,
): Promise<Map<string, Enforcement>> {
  return new Map(await flatMapWithLookahead(batches(running, podsPerShard), (part) => readPart(state, part, kept)));
}

async function readPart(
  state: StateReader,
  running: readonly ListedWorkload[],
  kept: ReadonlyMap<string, KeptSeries>,
): Promise<[string, Enforcement][]> {
  const fetch = state.ofPods(running.map(({ workload, pod }) => ({ namespace: workload.namespace, pod, workload })));
  const isKept = (metric: string): boolean => [...kept.values()].some((series) => metric in series);
  const read = async (gate: string, query: StateQuery): Promise<PodRows> =>
    groupBy(isKept(gate) ? await fetch(query) : [], ({ labels }) => state.keyOf(labels, "pod"));
  const ofCgroups = (metric: string): Promise<PodRows> =>
    read(MEMORY_LIMIT, { file: "distinct-values", metric, matchers: OF_CONTAINERS });
  const [memoryLimits, quotas, periods, classes, requests, cpuOverheads, memoryOverheads] = await Promise.all([
    ofCgroups(MEMORY_LIMIT),
    ofCgroups("container_spec_cpu_quota"),
    ofCgroups("container_spec_cpu_period"),
    read(QOS_CLASS, { file: "state-true", metric: QOS_CLASS }),
    read(POD_REQUEST, { metric: POD_REQUEST, matchers: CPU_OR_MEMORY, inAnyLayout: true }),
    read(POD_REQUEST, { metric: "kube_pod_overhead_cpu_cores" }),
    read(POD_REQUEST, { metric: "kube_pod_overhead_memory_bytes" }),
  ]);

  return running.map(({ workload, pod, spec }) => {
    const key = objectKey(workload, pod);
    const valueIn = (rows: PodRows, label?: string, name?: string): number =>
      rows.get(key)?.find(({ labels }) => !label || labels[label] === name)?.value ?? 0;
    const cgroups = spec.containers.map(({ name, resources }) => {
      const period = nearestReading(periods.get(key), name, 0);
      const quota = nearestReading(quotas.get(key), name, (resources.cpuLimitCores ?? 0) * period);
      return {
        memoryLimitBytes: nearestReading(memoryLimits.get(key), name, resources.memoryLimitBytes ?? 0),
        cpuLimitCores: period && quota / period,
      };
    });
    const containers = spec.containers.map((facts, i) => withEnforced(facts, cgroups[i]));

    const total = (field: ResourceField): number => sum(spec.containers, ({ resources }) => resources[field] ?? 0);
    const qosClass = classes.get(key)?.[0]?.labels.qos_class;
    const isAboveContainers =
      isBetterClass(qosClass, qosClassOf(spec.containers.map(({ resources }) => resources))) ||
      valueIn(requests, "resource", "cpu") > 1.02 * (total("cpuRequestCores") + valueIn(cpuOverheads)) ||
      valueIn(requests, "resource", "memory") > 1.02 * (total("memoryRequestBytes") + valueIn(memoryOverheads));
    // Init containers whose specs are filtered out would explain that too.
    const seesInitSpecs = [INIT_REQUESTS, ALLOW_LIST_PROBE].some(
      (metric) => metric in (kept.get(workload.cluster) ?? {}),
    );
    const hasPodResources =
      // A container with no limit of its own gets the pod's.
      spec.containers.some(
        ({ type, resources }, i) =>
          type === "container" && resources.memoryLimitBytes === null && cgroups[i]?.memoryLimitBytes,
      ) ||
      (isAboveContainers && (seesInitSpecs || total("cpuRequestCores") + total("memoryRequestBytes") === 0));
    return [key, { containers, ...(hasPodResources && { hasPodResources }) }];
  });
}

/** Of a container's cgroups, the one nearest to its spec is the newest. Zero if it has none. */
function nearestReading(rows: readonly Sample[] = [], container: string, expected: number): number {
  const readings = rows.flatMap(({ labels }) => (labels.container === container ? Number(labels.reading) : []));
  const possible = readings.filter((reading) => reading >= 0 && reading <= IMPOSSIBLE.memory);
  return possible.sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected))[0] ?? 0;
}

function withEnforced(facts: ContainerFacts, cgroup: ContainerFacts["enforced"] = {}): ContainerFacts {
  const differing = (["cpuLimitCores", "memoryLimitBytes"] as const).filter((field) => {
    const [enforced, spec] = [cgroup[field] ?? 0, facts.resources[field]];
    // The kernel takes no quota under a hundredth of a core.
    return spec !== null && isOtherLimit(enforced, Math.max(spec, 0.01));
  });
  return differing.length === 0
    ? facts
    : { ...facts, enforced: Object.fromEntries(differing.map((field) => [field, cgroup[field]])) };
}

/** Only resources that the containers do not show can make a pod's class better than theirs. */
function isBetterClass(reported: string | undefined, ofContainers: QosClass): boolean {
  const classes: unknown[] = ["BestEffort", "Burstable", "Guaranteed"];
  return classes.indexOf(reported) > classes.indexOf(ofContainers);
}
