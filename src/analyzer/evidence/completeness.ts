import { Distribution } from "../../lib/distribution.ts";
import { blocksOf, countOf, maxOf, placesAbove, sum, valueAt } from "../../lib/statistics.ts";
import { describeDuration, describePercent } from "../../lib/text.ts";
import { HOUR, STEP, STEPS_PER_DAY } from "../../lib/time.ts";
import { describeBytes, describeCores, IMPOSSIBLE, Mi } from "../../model/quantity.ts";
import { RESOURCE_FIELDS } from "../../model/resources.ts";
import { runsToCompletion } from "../containers.ts";
import { type Draft, mainContainerOf } from "../draft.ts";
import { type EvidenceCheck, notBelow, notLowered } from "../holds.ts";
import { coveredSeconds } from "../rules/history.ts";
import { doubtStart } from "./start.ts";

// Is the picture whole? What the samples did not show sets a floor, and never a rise.

/** A gap in memory that is less than this, or less than a fifth of the usage, is within the headroom. */
const LEAST_GAP_BYTES = 64 * Mi;
const LEAST_GAP_SHARE = 0.2;
const QUIET_RATIO = 2;
const LEAST_QUIET_CORES = 0.05;
const FEWEST_EARLIER_DAYS = 5;
const SLIVER_SHARE = 0.1;

function isGap(gapBytes: number, usedBytes: number): boolean {
  return gapBytes > Math.max(LEAST_GAP_BYTES, LEAST_GAP_SHARE * usedBytes);
}

/** The mark counts all page cache, so only what is above the highest sample with cache is a peak that was missed. */
const doubtHighWaterMark: EvidenceCheck = (draft) => {
  const { hours } = draft.usage.window;
  const [peak, mark] = [draft.peak?.bytes ?? 0, maxOf(hours.highWaterMark) ?? 0];
  const gap = mark - Math.max(peak, maxOf(hours.memoryWithCache) ?? 0);
  return (
    isGap(gap, peak) && {
      code: "high-water-mark",
      seen: `The kernel recorded a memory peak (high-water mark) of ${describeBytes(mark)}, but the highest sample is only ${describeBytes(peak)}: it needed more at its start or between two scrapes`,
      floors: notBelow(draft, { memoryLimitBytes: (peak + gap) * (1 + draft.policy.minHeadroom) }),
      release: "The hold ends once newer containers have stayed lower for a whole window.",
    }
  );
};

/** A memory-backed volume outlives the container that filled it, and still counts against the pod's limits. */
const doubtPodMemory: EvidenceCheck = (draft, pod) => {
  if (draft !== mainContainerOf(pod)) return undefined;
  const { usage, peak, policy } = draft;
  const { window } = usage;
  const gaps = placesAbove(window.hours.podMemory).map((hour) => {
    const bytes = valueAt(window.hours.podMemory, hour);
    const before = (window.end - window.hoursStart - (hour + 1) * HOUR) / STEP + 1;
    const used = sum(pod.containers, (each) => each.usage.window.steps.memoryPeak.at(-before) || 0);
    return used > 0 && isGap(bytes - used, used) ? bytes - used : 0;
  });
  // One sample that is no longer so may have caught a container between two runs.
  const gap = Math.max(gaps.at(-1) ?? 0, gaps.toSorted((a, b) => b - a)[1] ?? 0);
  if (gap === 0) return undefined;
  const level = usage.memory.distribution?.percentile(policy.memoryPercentile) ?? 0;
  return {
    code: "pod-memory",
    seen: `Its pod uses ${describeBytes(gap)} more than its containers add up to. That may be a memory-backed volume that an earlier container filled, or a sidecar whose kube_pod_init_container_* series are dropped`,
    floors: notBelow(draft, {
      memoryRequestBytes: level + gap,
      memoryLimitBytes: ((peak?.bytes ?? 0) + gap) * (1 + policy.minHeadroom),
    }),
    release: "The hold ends once the pod no longer uses that memory.",
  };
};

const doubtQuietWindow: EvidenceCheck = (draft, { workload }) => {
  if (runsToCompletion(workload.kind, draft.type)) return undefined;
  const [cores, bytes] = [busierCpu(draft), busierMemory(draft)];
  if (!cores && !bytes) return undefined;
  const levels = [cores && `${describeCores(cores)} of CPU`, bytes && `${describeBytes(bytes)} of memory`].filter(
    Boolean,
  );
  return {
    code: "quiet-week",
    seen: `In the weeks before the window it used ${levels.join(" and ")}, over twice as much as in the window`,
    floors: notBelow(draft, { cpuRequestCores: cores ?? 0, memoryRequestBytes: bytes ?? 0 }),
    release: `If the lower usage lasts, the hold ends within ${describeDuration(draft.policy.peakHistory - draft.policy.window)}.`,
  };
};

/** The earlier p90. A few high samples prove nothing if the window has as many bursts. */
function busierCpu({ history, usage: { cpu } }: Draft): number | undefined {
  const samples = history.earlierHighs
    .flatMap(({ cpuSample }) => cpuSample ?? [])
    .filter((cores) => cores < IMPOSSIBLE.cpu);
  const level = cpu.distribution?.percentile(90);
  if (level === undefined || samples.length < FEWEST_EARLIER_DAYS) return undefined;
  const threshold = Math.max(QUIET_RATIO * level, level + LEAST_QUIET_CORES);
  const busy = samples.filter((cores) => cores > threshold);
  const busyNow = busy.length < 3 ? 1 : cpu.column.filter((cores) => cores > threshold).length / countOf(cpu.column);
  return busy.length / samples.length > 4 * busyNow ? Distribution.of(busy)?.percentile(75) : undefined;
}

/** The window's p90, scaled by how much higher a typical day peaked before it. */
function busierMemory({ history, usage: { window, memory } }: Draft): number | undefined {
  if (history.earlierPeaks.length < FEWEST_EARLIER_DAYS) return undefined;
  const earlier = Distribution.of(history.earlierPeaks.map(({ bytes }) => bytes))?.median ?? 0;
  const now = Distribution.of(
    blocksOf(window.steps.memoryPeak, STEPS_PER_DAY).map((day) => maxOf(day) ?? Number.NaN),
  )?.median;
  if (!now || earlier < Math.max(QUIET_RATIO * now, now + LEAST_GAP_BYTES)) return undefined;
  return ((memory.distribution?.percentile(90) ?? 0) * earlier) / now;
}

/** A canary runs briefly and lightly, and its spec is then copied to the pods that take the load. */
const doubtSliver: EvidenceCheck = (draft, pod) => {
  const { memo, window } = draft.usage;
  const share =
    (memo.of("steps with memory", () => countOf(window.steps.memoryPeak)) * STEP) / (coveredSeconds(draft, pod) || 1);
  return (
    !runsToCompletion(pod.workload.kind, draft.type) &&
    share > 0 &&
    share < SLIVER_SHARE && {
      code: "rarely-running",
      seen: `It had pods for only ${describePercent(share)} of the time, as a canary or a standby does, so it may use more under real load`,
      floors: notLowered(draft, RESOURCE_FIELDS),
      release: "Size it like the workload that takes the load. The hold ends once it runs for a tenth of the time.",
    }
  );
};

export const COMPLETENESS_CHECKS = [doubtHighWaterMark, doubtPodMemory, doubtStart, doubtQuietWindow, doubtSliver];
