import type { Timeline } from "../analyzer/input.ts";

function total(values: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i] || 0;
  return sum;
}

/**
 * The time that the pods ran, summed, in steps. Pods alive at the start of each step give that without bias, where
 * counting every step that a pod touches would double a short Job. Runs that all fall between two starts count half.
 */
export function replicaSteps({ steps }: Timeline): number {
  const continuing = total(steps.continuing);
  return Math.max(continuing, (total(steps.replicas) - continuing) / 2);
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
  // The pods of the first step were running all through it, as far as anybody knows.
  const firstStep = runsOnSchedule || timeline.steps.continuing[first] ? 0 : (replicas[first] as number);
  const running = replicaSteps(timeline) + firstStep;
  return {
    replicas: Math.min(running, total(replicas)) / stepCount,
    cpuCores: total(cpuSum) / stepCount,
    memoryBytes: (total(memorySum) * Math.min(1, running / total(replicas))) / stepCount,
  };
}
