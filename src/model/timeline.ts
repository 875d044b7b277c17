import { isSample, sumOf } from "../lib/statistics.ts";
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

// A column's place in its list is its number in the store. Add new ones at the end, and never move or remove one.

// "Steady" is among containers that ran two steps earlier. "All" adds new ones, with CPU measured over the time they
// ran. Both are the busiest replica, or the p90 replica above ten.
export const STEP_COLUMNS = [
  "cpuAll",
  "cpuSteady",
  // Summed over replicas.
  "cpuSum",
  // The highest sample of any replica.
  "memoryPeak",
  "memoryAll",
  "memorySteady",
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
  // Summed over replicas.
  "restarts",
  // Only where the working set came near the limit.
  "rssPeak",
  // The highest memory sample, for days before a first run's window.
  "coarseMemoryPeak",
  // Of the restarts, those after exit code 137 with the reason Error, and those whose cause is not exported.
  "restartsAfterSigkill",
  "restartsWithoutReason",
  "restartsWithoutExitCode",
  // Pods in which the container waited in CrashLoopBackOff, and pods of a batch workload in which it failed.
  "crashLoopingPods",
  "failedPods",
  // For days before a first run's window, at multiples of `CPU_SAMPLE_SECONDS`.
  "cpuSample",
  // From src/collector/signals.ts.
  "activeFilePeak",
  "highWaterMark",
  "memoryWithCache",
  "podMemory",
  "anyReady",
  // From a runtime's own series, in the replica where each is highest. `heapLive` is the heap after garbage collection.
  "heapLive",
  "heapCeiling",
  "heapUsed",
  // The least that the heap held in the hour, which is all that there is of `heapLive` where no series gives that.
  "heapFloor",
  // Of the pods whose heap was seen: the working set without the heap, and with it.
  "heapOutside",
  "memoryWithHeap",
  // The share of the hour in which garbage collection stopped the program.
  "gcShare",
  // From src/collector/signals.ts.
  "threads",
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

export function showsHeap({ heapLive, heapUsed, heapCeiling }: Timeline["hours"]): boolean {
  return [heapLive, heapUsed, heapCeiling].some((column) => column.some(isSample));
}

/** The time that the pods ran, summed, in steps. A pod's first and last steps are partial, and together count as 1.5. */
export function replicaSteps({ steps }: Timeline): number {
  return (sumOf(steps.replicas) + sumOf(steps.continuing)) / 2;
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
export function meanUsage(timeline: Timeline, runsNowAndThen: boolean): MeanUsage {
  const { replicas, cpuSum, memorySum } = timeline.steps;
  const first = replicas.findIndex((count) => count > 0);
  if (first < 0) return { replicas: 0, cpuCores: 0, memoryBytes: 0 };
  const stepCount = runsNowAndThen ? replicas.length : replicas.length - first;
  const running = replicaSteps(timeline);
  return {
    replicas: running / stepCount,
    cpuCores: sumOf(cpuSum) / stepCount,
    memoryBytes: (sumOf(memorySum) * running) / sumOf(replicas) / stepCount,
  };
}

/** A day before the window is known by its CPU at one time, which moves by an hour each day and so meets every time of day. */
export const CPU_SAMPLE_SECONDS = 23 * HOUR;
