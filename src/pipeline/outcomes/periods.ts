import { sumOf } from "../../lib/statistics.ts";
import { floorTo, HOUR, STEP, type TimeRange, toIso, WEEK } from "../../lib/time.ts";
import type { OomKill, SpecChange } from "../../model/facts.ts";
import type { Period } from "../../model/schemas/outcome.ts";
import { meanReplicas, replicaSteps, type Timeline } from "../../model/timeline.ts";

/** The week on each side of change `index`, less the hours of changeover and whatever ran under other values. */
export function periodsOf(specs: readonly SpecChange[], index: number, now: number): [TimeRange, TimeRange] {
  const [previous, { at }, next] = [specs[index - 1], specs[index] as SpecChange, specs[index + 1]];
  const afterEnd = Math.min(at + WEEK, next ? next.at - HOUR : floorTo(now, HOUR));
  return [
    { start: Math.min(at - HOUR, Math.max(at - HOUR - WEEK, previous?.at ?? 0)), end: at - HOUR },
    { start: at, end: Math.max(at, afterEnd) },
  ];
}

/** The index of the spec that the killed container had. In an hour of changeover, only its limit can tell. */
export function specOfKill(specs: readonly SpecChange[], { at, memoryLimitBytes }: OomKill): number {
  const hasLimit = (spec: SpecChange | undefined): boolean => spec?.resources.memoryLimitBytes === memoryLimitBytes;
  const inForce = specs.findLastIndex((spec) => spec.at < at);
  if (memoryLimitBytes === null || hasLimit(specs[inForce])) return inForce;
  const coming = specs[inForce + 1];
  if (coming && coming.at - HOUR < at && hasLimit(coming)) return inForce + 1;
  // An old pod that the rollout has not replaced yet.
  return hasLimit(specs[inForce - 1]) ? inForce - 1 : inForce;
}

export function isWithin(at: number, { start, end }: TimeRange): boolean {
  return at > start && at <= end;
}

/** `range` is whole hours within the timeline. */
export function sliceOf(timeline: Timeline, range: TimeRange): Timeline {
  const cut = <Columns extends Record<string, Float32Array>>(columns: Columns, origin: number, unit: number): Columns =>
    Object.fromEntries(
      Object.entries(columns).map(([name, values]) => [
        name,
        values.subarray((range.start - origin) / unit, (range.end - origin) / unit),
      ]),
    ) as Columns;
  return {
    ...range,
    hoursStart: range.start,
    steps: cut(timeline.steps, timeline.start, STEP),
    hours: cut(timeline.hours, timeline.hoursStart, HOUR),
  };
}

/** The share of steps with a sample. */
export function runningShare({ steps }: Timeline): number {
  return steps.replicas.filter((count) => count > 0).length / (steps.replicas.length || 1);
}

export function measurePeriod(timeline: Timeline, events: Pick<Period, "oomKills" | "evictions">): Period {
  const periods = sumOf(timeline.hours.totalPeriods);
  return {
    start: toIso(timeline.start),
    end: toIso(timeline.end),
    ...events,
    restarts: Math.round(sumOf(timeline.hours.restarts)),
    throttledShare: periods > 0 ? sumOf(timeline.hours.throttledPeriods) / periods : null,
    replicaHours: (replicaSteps(timeline) * STEP) / HOUR,
    meanReplicas: meanReplicas(timeline) / (runningShare(timeline) || 1),
  };
}
