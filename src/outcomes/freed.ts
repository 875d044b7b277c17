import { monthlyCost } from "../advice/cost.ts";
import type { Recommendation } from "../advice/recommendation.ts";
import { type Capacity, reservedBy } from "../advice/reserved.ts";
import { meanReplicas } from "../advice/usage.ts";
import type { Timeline } from "../analyzer/input.ts";
import type { Prices } from "../config/sections/prices.ts";
import { sameResources, type WorkloadId } from "../kubernetes/workload.ts";
import { HOUR, WEEK } from "../time.ts";
import type { Change } from "./adoption.ts";
import type { Freed } from "./outcome.ts";
import { runningShare, sliceOf } from "./periods.ts";

export interface ChangedMember extends Pick<Change, "from" | "to">, Pick<Recommendation, "containerType"> {}

export interface Replicas {
  before: number;
  after: number;
}

/** Mean pods on each side, or `undefined` if one side has none to compare. */
export function comparableReplicas(kind: string, before: Timeline, after: Timeline): Replicas | undefined {
  // Part of a week is held against the same hours a week earlier, or a quiet weekend would look like a saving.
  const sameHours = { start: after.start - WEEK, end: Math.min(before.end, after.end - WEEK) };
  const base =
    sameHours.start >= before.start && after.end - after.start < WEEK - HOUR ? sliceOf(before, sameHours) : before;
  const [baseShare, afterShare] = [runningShare(base), runningShare(after)];
  if (baseShare === 0 || afterShare === 0) return undefined;
  if (kind === "CronJob" || kind === "Group") return { before: meanReplicas(base), after: meanReplicas(after) };
  // A gap on one side only is missing data or a shutdown, and the change earned neither.
  const share = Math.max(baseShare, afterShare);
  return { before: (meanReplicas(base) / baseShare) * share, after: (meanReplicas(after) / afterShare) * share };
}

/** More replicas also mean more of the pod's unchanged containers, so the changed ones share that cost. */
export function freedBy(
  member: ChangedMember,
  pod: readonly ChangedMember[],
  replicas: Replicas,
  { cluster }: WorkloadId,
  prices: Prices,
): Freed {
  const reserved = (side: "from" | "to", count: number): Capacity[] => {
    const members = pod.map((one) => ({ ...one, current: one[side], recommended: null, meanReplicas: count }));
    return members.map((one) => reservedBy(one, members, "current"));
  };
  const [before, after] = [reserved("from", replicas.before), reserved("to", replicas.after)];
  const changed = pod.filter(({ from, to }) => !sameResources(from, to));
  const weights = pod.map((one) => (changed.includes(one) ? Number(one === member) : 1 / changed.length));
  const freed = (field: keyof Capacity): number =>
    weights.reduce((sum, weight, i) => sum + weight * ((before[i]?.[field] ?? 0) - (after[i]?.[field] ?? 0)), 0);
  const capacity = { cpuCores: Number(freed("cpuCores").toFixed(6)), memoryBytes: Math.round(freed("memoryBytes")) };
  return { ...capacity, monthly: monthlyCost(capacity, cluster, prices) };
}
