import { HOUR, STEP } from "../lib/time.ts";

/** A unit's pods folded into one value a step. NaN is a step or hour with no sample. */
export interface Timeline {
  /** Step `i` ends at `start + (i + 1) * STEP`. */
  start: number;
  end: number;
  steps: Record<StepColumn, Float32Array>;
  /** Only whole clock hours: hour `i` ends at `hoursStart + (i + 1) * HOUR`. */
  hoursStart: number;
  hours: Record<HourColumn, Float32Array>;
}

export const STEP_COLUMNS = [
  // The busiest replica, or the p90 replica above ten, among containers that ran two steps earlier.
  "cpuSteady",
  "memorySteady",
  // The same among all containers, with a new container's CPU measured over the time it ran.
  "cpuAll",
  "memoryAll",
  // The highest sample of any replica.
  "memoryPeak",
  // Summed over replicas.
  "cpuSum",
  "memorySum",
  // Pods with a sample in the step. In a rollout this counts the old pod and the new one.
  "replicas",
  // Of those, the pods that also had one in the step before: the replicas alive when the step began.
  "continuing",
  // Pods in which the container started or restarted.
  "starts",
] as const;

export const HOUR_COLUMNS = [
  // CFS periods, summed over replicas.
  "throttledPeriods",
  "totalPeriods",
  // Summed over replicas. After a `scan`, only for throttled workloads.
  "restarts",
  // Only where the working set came near the limit.
  "rssPeak",
  // The highest memory sample, for days before a first run's window.
  "coarseMemoryPeak",
] as const;

export type StepColumn = (typeof STEP_COLUMNS)[number];
export type HourColumn = (typeof HOUR_COLUMNS)[number];

/** The end of a timeline, sharing its memory. */
export function lastOf(timeline: Timeline, seconds: number): Timeline {
  const start = timeline.end - seconds;
  if (start <= timeline.start) return timeline;
  const skippedSteps = (start - timeline.start) / STEP;
  const skippedHours = Math.max(0, Math.ceil((start - timeline.hoursStart) / HOUR));
  const steps = { ...timeline.steps };
  const hours = { ...timeline.hours };
  for (const column of STEP_COLUMNS) steps[column] = steps[column].subarray(skippedSteps);
  for (const column of HOUR_COLUMNS) hours[column] = hours[column].subarray(skippedHours);
  return { start, end: timeline.end, steps, hoursStart: timeline.hoursStart + skippedHours * HOUR, hours };
}

function total(values: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i] || 0;
  return sum;
}

/** The time that the pods ran, summed, in steps. A pod's first and last steps are partial, and together count as 1.5. */
export function replicaSteps({ steps }: Timeline): number {
  return (total(steps.replicas) + total(steps.continuing)) / 2;
}

/** Over the whole timeline, so a CronJob counts only while it runs. */
export function meanReplicas(timeline: Timeline): number {
  return replicaSteps(timeline) / (timeline.steps.replicas.length || 1);
}

export interface MeanUsage {
  replicas: number;
  cpuCores: number;
  memoryBytes: number;
}

/** Averages from the first sample on, so that a young workload or a short retention does not look cheap. */
export function meanUsage(timeline: Timeline, runsOnSchedule: boolean): MeanUsage {
  const { replicas, cpuSum, memorySum } = timeline.steps;
  const first = replicas.findIndex((count) => count > 0);
  if (first < 0) return { replicas: 0, cpuCores: 0, memoryBytes: 0 };
  const stepCount = runsOnSchedule ? replicas.length : replicas.length - first;
  const running = replicaSteps(timeline);
  return {
    replicas: running / stepCount,
    cpuCores: total(cpuSum) / stepCount,
    memoryBytes: (total(memorySum) * running) / total(replicas) / stepCount,
  };
}
