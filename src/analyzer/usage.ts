import { Distribution } from "../lib/distribution.ts";
import { Memo } from "../lib/memo.ts";
import { blocksOf, countOf, isSample, maxOf } from "../lib/statistics.ts";
import { DAY, floorTo, HOUR, STEP, STEPS_PER_DAY, type TimeRange } from "../lib/time.ts";
import type { ContainerHistory } from "../model/facts.ts";
import { lastOf, type Timeline } from "../model/timeline.ts";

/** What a container used in its policy's window. */
export interface Usage {
  window: Timeline;
  cpu: Measure;
  memory: Measure;
  /** Of all replicas, start-up included. */
  peakBytes: number | null;
  /** From the first step with a sample to the last. */
  spanSeconds: number;
  daysWithSamples: number;
  /** For what rules read from the columns, since they run again for each hold, heap and what-if. */
  memo: Memo;
}

interface Measure {
  points: Points;
  column: Float32Array;
  distribution: Distribution | null;
}

const LEAST_STEADY_SHARE = 0.25;

export function usageOf(timeline: Timeline, windowSeconds: number, runsToCompletion: boolean): Usage {
  const window = lastOf(timeline, windowSeconds);
  const { cpuSteady, cpuAll, memorySteady, memoryAll, memoryPeak } = window.steps;
  const measure = (steady: Float32Array, all: Float32Array): Measure => {
    const distribution = runsToCompletion ? undefined : Distribution.of(steady);
    const count = distribution?.count ?? 0;
    // The first test spares nearly every container the count.
    const isEnough = count >= LEAST_STEADY_SHARE * all.length || count >= LEAST_STEADY_SHARE * countOf(all);
    return distribution !== undefined && isEnough
      ? { points: "steady", column: steady, distribution }
      : { points: "all", column: all, distribution: Distribution.of(all) };
  };
  const first = memoryPeak.findIndex(isSample);
  return {
    window,
    cpu: measure(cpuSteady, cpuAll),
    memory: measure(memorySteady, memoryAll),
    peakBytes: maxOf(memoryPeak),
    spanSeconds: first < 0 ? 0 : (memoryPeak.findLastIndex(isSample) - first + 1) * STEP,
    daysWithSamples: blocksOf(memoryPeak, STEPS_PER_DAY).filter((day) => day.some(isSample)).length,
    memo: new Memo(),
  };
}

export interface Peak {
  at: number;
  bytes: number;
}

/** The highest memory sample after `start` and up to `end`, in the timeline or before it. */
export function peakBetween({ timeline, earlierPeaks }: ContainerHistory, start: number, end: number): Peak | null {
  const candidates = [
    ...earlierPeaks.filter(({ at }) => at > start && at <= end),
    peakIn(timeline.hours.coarseMemoryPeak, timeline.hoursStart, HOUR, { start, end }),
    peakIn(timeline.steps.memoryPeak, timeline.start, STEP, { start, end }),
  ];
  const peak = candidates.reduce((highest, each) => (each.bytes >= highest.bytes ? each : highest));
  return peak.bytes < 0 ? null : peak;
}

/** The latest of the highest, in a column whose values each take `seconds` from `origin` on. Negative if it has none. */
function peakIn(column: Float32Array, origin: number, seconds: number, { start, end }: TimeRange): Peak {
  const last = Math.min(column.length, Math.floor((end - origin) / seconds));
  let bytes = -1;
  let place = 0;
  for (let i = Math.max(0, Math.floor((start - origin) / seconds)); i < last; i++) {
    if (!((column[i] as number) >= bytes)) continue;
    bytes = column[i] as number;
    place = i;
  }
  return { at: origin + (place + 1) * seconds, bytes };
}

/** How far back the memory samples go, up to `mostSeconds`. Those before the timeline are known only by the day. */
export function peakSpanSeconds({ timeline, earlierPeaks }: ContainerHistory, mostSeconds: number): number {
  const firstStep = timeline.steps.memoryPeak.findIndex(isSample);
  const firstHour = timeline.hours.coarseMemoryPeak.findIndex(isSample);
  const [firstDay] = earlierPeaks;
  const span = Math.max(
    firstStep < 0 ? 0 : timeline.end - timeline.start - firstStep * STEP,
    firstHour < 0 ? 0 : timeline.end - timeline.hoursStart - firstHour * HOUR,
    firstDay ? floorTo(timeline.end - firstDay.at, DAY) + DAY : 0,
  );
  return Math.min(span, mostSeconds);
}

export type Points = "steady" | "all";
