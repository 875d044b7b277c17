import { roundTo } from "../../lib/rounding.ts";
import { HOUR, WEEK } from "../../lib/time.ts";
import { type Capacity, monthlyCost, type Prices, reservedBy } from "../../model/cost.ts";
import { sameResources } from "../../model/resources.ts";
import type { Freed } from "../../model/schemas/outcome.ts";
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import { meanReplicas, type Timeline } from "../../model/timeline.ts";
import { isBatch, type WorkloadId } from "../../model/workload.ts";
import type { ResourceChange } from "./adoption.ts";
import { runningShare, sliceOf } from "./periods.ts";

export interface ChangedContainer extends Pick<ResourceChange, "from" | "to">, Pick<Recommendation, "containerType"> {}

interface ReplicaCounts {
  before: number;
  after: number;
}

/** Mean pods on each side, or `undefined` if one side has none to compare. */
export function comparableReplicas(kind: string, before: Timeline, after: Timeline): ReplicaCounts | undefined {
  // Part of a week is held against the same hours a week earlier, or a quiet weekend would look like a saving.
  const sameHours = { start: after.start - WEEK, end: Math.min(before.end, after.end - WEEK) };
  const base =
    sameHours.start >= before.start && after.end - after.start < WEEK - HOUR ? sliceOf(before, sameHours) : before;
  const [baseShare, afterShare] = [runningShare(base), runningShare(after)];
  if (baseShare === 0 || afterShare === 0) return undefined;
  if (isBatch(kind)) return { before: meanReplicas(base), after: meanReplicas(after) };
  // A gap on one side only is missing data or a shutdown, and the change earned neither.
  const share = Math.max(baseShare, afterShare);
  return { before: (meanReplicas(base) / baseShare) * share, after: (meanReplicas(after) / afterShare) * share };
}

/** More replicas also mean more of the pod's unchanged containers, so the changed ones share that cost. */
export function freedBy(
  container: ChangedContainer,
  pod: readonly ChangedContainer[],
  replicas: ReplicaCounts,
  { cluster }: WorkloadId,
  prices: Prices,
): Freed {
  const reserved = (side: "from" | "to", meanReplicas: number): Capacity[] =>
    reservedBy(pod.map((one) => ({ containerType: one.containerType, resources: one[side], meanReplicas })));
  const [before, after] = [reserved("from", replicas.before), reserved("to", replicas.after)];
  const changed = pod.filter(({ from, to }) => !sameResources(from, to));
  const weights = pod.map((one) => (changed.includes(one) ? Number(one === container) : 1 / changed.length));
  const freed = (field: keyof Capacity): number =>
    weights.reduce((sum, weight, i) => sum + weight * ((before[i]?.[field] ?? 0) - (after[i]?.[field] ?? 0)), 0);
  const capacity = { cpuCores: roundTo(freed("cpuCores"), 6), memoryBytes: Math.round(freed("memoryBytes")) };
  return { ...capacity, monthly: monthlyCost(capacity, cluster, prices) };
}
