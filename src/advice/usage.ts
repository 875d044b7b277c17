import type { Timeline } from "../analyzer/input.ts";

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
