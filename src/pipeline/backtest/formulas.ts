// The default formulas of two other tools, on the same five-minute steps. Neither tool is run.
import { Distribution } from "../../lib/distribution.ts";
import { blocksOf, maxOf } from "../../lib/statistics.ts";
import { DAY, STEPS_PER_DAY } from "../../lib/time.ts";
import { Mi } from "../../model/quantity.ts";
import type { Resources } from "../../model/resources.ts";
import { lastOf, type Timeline } from "../../model/timeline.ts";

export const KRR_HISTORY = 14 * DAY;
const VPA_HISTORY = 8 * DAY;
const VPA_MARGIN = 1.15;
const VPA_PERCENTILE = 0.9;
const VPA_BUCKET_GROWTH = 1.05;

/** `krr simple`: p95 of CPU with no limit, and the memory peak + 15% as both request and limit. */
export function krrFormula(timeline: Timeline): Resources {
  const { cpuAll, memoryPeak } = lastOf(timeline, KRR_HISTORY).steps;
  const memory = Math.max(100 * Mi, 1.15 * (maxOf(memoryPeak) ?? 0));
  return {
    cpuRequestCores: Math.max(0.01, Distribution.of(cpuAll)?.percentile(95) ?? 0),
    cpuLimitCores: null,
    memoryRequestBytes: memory,
    memoryLimitBytes: memory,
  };
}

/** The VPA recommender's target: p90 of CPU and of daily memory peaks, + 15%. Limits keep their ratio to requests. */
export function vpaFormula(timeline: Timeline, current: Resources, containersInPod: number): Resources {
  const { cpuAll, memoryPeak } = lastOf(timeline, VPA_HISTORY).steps;
  const dailyPeaks = blocksOf(memoryPeak, STEPS_PER_DAY).map((day) => maxOf(day) ?? Number.NaN);
  const cpu = Math.max(0.025 / containersInPod, VPA_MARGIN * decayedPercentile(cpuAll, STEPS_PER_DAY, 0.01));
  const memory = Math.max((250 * Mi) / containersInPod, VPA_MARGIN * decayedPercentile(dailyPeaks, 1, 1e7));
  const scaled = (target: number, request: number | null, limit: number | null): number | null =>
    limit ? (target * limit) / (request || limit) : null;
  return {
    cpuRequestCores: cpu,
    cpuLimitCores: scaled(cpu, current.cpuRequestCores, current.cpuLimitCores),
    memoryRequestBytes: memory,
    memoryLimitBytes: scaled(memory, current.memoryRequestBytes, current.memoryLimitBytes),
  };
}

/** From a histogram whose buckets each grow by 5%, and whose weights halve each day. It gives the bucket's end. */
function decayedPercentile(values: ArrayLike<number>, valuesPerDay: number, firstBucket: number): number {
  const unit = firstBucket / (VPA_BUCKET_GROWTH - 1);
  const weights: number[] = [];
  let total = 0;
  const growth = 2 ** (1 / valuesPerDay);
  for (let i = 0, weight = 1; i < values.length; i++, weight *= growth) {
    const bucket = Math.floor(Math.log1p((values[i] as number) / unit) / Math.log(VPA_BUCKET_GROWTH));
    if (!(bucket >= 0)) continue;

    weights[bucket] = (weights[bucket] ?? 0) + weight;
    total += weight;
  }
  let below = 0;
  const bucket = weights.findIndex((weight = 0) => {
    below += weight;
    return below >= VPA_PERCENTILE * total;
  });
  return unit * (VPA_BUCKET_GROWTH ** (bucket + 1) - 1);
}
