import { distinctValues, getOrAdd, groupBy } from "../../lib/collections.ts";
import type { Autoscaler } from "../../model/facts.ts";
import { isScalable, type WorkloadId, workloadKey } from "../../model/workload.ts";
import type { Sample } from "../../prometheus/types.ts";
import { ownLabel } from "../reader.ts";
import { type Fetch, objectKey, type StateReader } from "./state-reader.ts";

const HPA = "horizontalpodautoscaler";
const BUILT_IN_TARGETS = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"];
/** A rollout runs more pods than the HPA asks for. */
const SURGE = 1.25;

export interface SeenAutoscaler extends Autoscaler {
  cluster: string;
  namespace: string;
  minReplicas: number | null;
  /** Missing if the info series is not kept. */
  scales: WorkloadId | undefined;
}

/** Every allow-list that is in common use keeps an HPA's replica counts, so those show that there is one. */
export async function readAutoscalers(state: StateReader, fetch: Fetch): Promise<SeenAutoscaler[]> {
  const replies = await Promise.all(
    ["info", "spec_target_metric", "spec_min_replicas", "spec_max_replicas"].map((name) =>
      fetch({ metric: `kube_${HPA}_${name}`, subject: HPA }),
    ),
  );
  const keyOf = ({ labels }: Sample): string => state.keyOf(labels, HPA);
  const [infos, targets, minima, maxima] = replies.map((rows) => groupBy(rows, keyOf));
  const found = [...new Map(replies.flat().map((row) => [keyOf(row), row.labels]))].map(
    ([key, any]): SeenAutoscaler => {
      const info = infos?.get(key)?.[0]?.labels;
      const place = { cluster: state.clusterOf(any), namespace: ownLabel(any, "namespace") };
      // A series with no container of its own gets the exporter's, which the HPA's other series have too.
      const exporter = (info ?? maxima?.get(key)?.[0]?.labels)?.container;
      const copies = (targets?.get(key) ?? []).map(({ labels, value }) => ({
        metric: labels.metric_name ?? "",
        type: labels.metric_target_type ?? "",
        value,
        container: labels.exported_container ?? (labels.container === exporter ? null : (labels.container ?? null)),
      }));
      return {
        ...place,
        name: ownLabel(any, HPA),
        minReplicas: minima?.get(key)?.[0]?.value ?? null,
        maxReplicas: maxima?.get(key)?.[0]?.value ?? null,
        targets: distinctValues(copies),
        scales: info && { ...place, kind: info.scaletargetref_kind ?? "", name: info.scaletargetref_name ?? "" },
      };
    },
  );
  if (found.length === 0) return found;

  const builds = await state.within({ namespaces: [] })({ metric: "kube_state_metrics_build_info" });
  const namesContainers = new Set(
    builds.filter(({ labels }) => isAtLeast(labels.version, 2, 19)).map(({ labels }) => state.clusterOf(labels)),
  );
  return found.map((one) => (namesContainers.has(one.cluster) ? one : { ...one, mayHideContainer: true }));
}

function isAtLeast(version: string | undefined, major: number, minor: number): boolean {
  const [, first, second] = /(\d+)\.(\d+)/.exec(version ?? "") ?? [];
  return (Number(first) - major || Number(second) - minor) >= 0;
}

interface Scalable extends WorkloadId {
  replicas: number;
}

/** By the key of the workload that each scales. One that names no known workload goes to all that it could mean. */
export function linkAutoscalers(
  autoscalers: readonly SeenAutoscaler[],
  workloads: readonly Scalable[],
): Map<string, Autoscaler[]> {
  const linked = new Map<string, Autoscaler[]>();
  const add = (
    workload: WorkloadId,
    { cluster, namespace, minReplicas, scales, ...autoscaler }: SeenAutoscaler,
  ): void => {
    getOrAdd(linked, workloadKey(workload), () => []).push(autoscaler);
  };
  const known = new Set(workloads.map(workloadKey));
  const isLinked = ({ scales }: SeenAutoscaler): boolean =>
    !!scales && (known.has(workloadKey(scales)) || BUILT_IN_TARGETS.includes(scales.kind));
  for (const one of autoscalers) if (one.scales && isLinked(one)) add(one.scales, one);

  const free = groupBy(
    workloads.filter((workload) => isScalable(workload.kind) && !linked.has(workloadKey(workload))),
    (workload) => objectKey(workload),
  );
  for (const one of autoscalers.filter((each) => !isLinked(each))) {
    for (const workload of candidatesFor(one, free.get(objectKey(one)) ?? []))
      add(workload, { ...one, isUnlinked: true });
  }
  return linked;
}

/** Those whose replicas are within its range and, if any of them is named as it is, only those. */
function candidatesFor(
  { name, scales, minReplicas, maxReplicas }: SeenAutoscaler,
  neighbours: readonly Scalable[],
): Scalable[] {
  const most = Math.ceil((maxReplicas ?? Number.POSITIVE_INFINITY) * SURGE);
  const inRange = neighbours.filter(
    ({ replicas }) => replicas === 0 || (replicas >= (minReplicas ?? 1) / SURGE && replicas <= most),
  );
  const names = [name, name.replace(/^(keda-)?hpa-|-(hpa|autoscaler)$/, ""), scales?.name];
  const isNamed = (workload: Scalable): boolean => names.includes(workload.name);
  return inRange.some(isNamed) ? inRange.filter(isNamed) : [...inRange, ...neighbours.filter(isNamed)];
}
