import { Distribution } from "../../lib/distribution.ts";
import { blocksOf, isSample, lowOf, maxOf, valueAt } from "../../lib/statistics.ts";
import { describeDuration, describePercent, shortDuration } from "../../lib/text.ts";
import { DAY, HOUR, STEP, STEPS_PER_DAY } from "../../lib/time.ts";
import { describeBytes, Mi } from "../../model/quantity.ts";
import type { Timeline } from "../../model/timeline.ts";
import { type Draft, report } from "../draft.ts";
import { flatHeadroom } from "./memory-limit.ts";
import { cacheFillingLimit } from "./page-cache.ts";

const BLOCK_STEPS = (6 * HOUR) / STEP;
const BLOCKS_PER_DAY = STEPS_PER_DAY / BLOCK_STEPS;
const SHORTEST_LIFE_STEPS = 2 * STEPS_PER_DAY;
/** A climb is worth reporting when a week of it adds this share of the level, and this many bytes. */
const LEAST_WEEKLY_SHARE = 0.1;
const LEAST_WEEKLY_BYTES = 16 * Mi;

export function coverGrowth(draft: Draft): void {
  const { policy, usage, memory } = draft;
  if (usage.memory.points !== "steady" || cacheFillingLimit(draft)) return;
  const life = usage.memo.of("long life", () => latestLongLife(usage.window));
  const perDay = life && usage.memo.of("daily climb", () => dailyClimb(life));
  if (!life || !perDay) return;
  const level = maxOf(life.subarray(-STEPS_PER_DAY)) ?? 0;
  if (perDay * 7 < Math.max(LEAST_WEEKLY_SHARE * level, LEAST_WEEKLY_BYTES)) return;

  const climb = `${describeBytes(perDay)} a day`;
  const projected = level + (perDay * policy.growthHorizon) / DAY;
  const headroom = flatHeadroom(policy);
  const value = projected * (1 + headroom);
  memory.limit.raiseTo(value, {
    rule: "growth",
    text:
      `Memory grows by ${climb}, and would reach ${describeBytes(projected)} in another ${describeDuration(policy.growthHorizon)}. ` +
      `Adding ${describePercent(headroom)} of headroom gives ${describeBytes(value)}.`,
    reason: `${shortDuration(policy.growthHorizon)} more of growth at ${climb}`,
    settings: ["growthHorizon"],
  });
  const room = (memory.limit.current ?? 0) - level;
  const outlook =
    room > 0 ? ` At that pace it reaches today's limit in ${describeDuration((room / perDay) * DAY)}.` : "";
  report(
    draft,
    "memory-growth",
    "warning",
    `Memory climbed ${climb} for ${describeDuration(life.length * STEP)}, to ${describeBytes(level)}.${outlook} ` +
      "Look for a leak or an unbounded cache: a higher limit only buys time.",
  );
}

/** Steady memory since the last start that freed some, or between two such starts if the last is too recent. */
function latestLongLife({ steps: { memorySteady, starts } }: Timeline): Float32Array | undefined {
  const first = memorySteady.findIndex(isSample);
  let end = memorySteady.findLastIndex(isSample) + 1;
  for (let i = end - 1; i > first; i--) {
    // A new container's first steady point comes two steps after its start.
    if (!(valueAt(starts, i) > 0) || valueAt(memorySteady, i + 3) > 0.9 * valueAt(memorySteady, i - 1)) continue;
    if (end - (i + 3) >= SHORTEST_LIFE_STEPS) return memorySteady.subarray(i + 3, end);
    end = i;
  }
  return end - first >= SHORTEST_LIFE_STEPS ? memorySteady.subarray(first, end) : undefined;
}

/**
 * Compares each six hours' low with that of a day before, which cancels garbage collection and daily cycles.
 * A sawtooth falls back, one step up rises only once, and a warm-up levels off.
 */
function dailyClimb(life: Float32Array): number | undefined {
  const lows = blocksOf(life, BLOCK_STEPS).map(lowOf);
  const changesOver = (blocks: number): number[] =>
    lows
      .slice(blocks)
      .map((low, i) => low - (lows[i] ?? Number.NaN))
      .filter(isSample);
  const changes = changesOver(BLOCKS_PER_DAY);
  const typical = Distribution.of(changes)?.median ?? 0;
  if (typical <= 0 || changes.length < BLOCKS_PER_DAY) return undefined;
  const rises = (change: number): boolean => change > typical / 4;
  const keepsRising = changes.filter(rises).length >= 0.85 * changes.length && changes.slice(-2).every(rises);
  const fallsBack = changes.some((change) => change < -typical);
  // In a short life, every comparison can straddle the same step up.
  const isOneStep = changes.length < 2 * BLOCKS_PER_DAY && changesOver(1).some((change) => change > 0.75 * typical);
  return keepsRising && !fallsBack && !isOneStep ? typical : undefined;
}
