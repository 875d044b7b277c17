import { Distribution } from "../../lib/distribution.ts";
import { blocksOf, nthHighest } from "../../lib/statistics.ts";
import { describeDuration, describePercent, shortDuration } from "../../lib/text.ts";
import { STEP, STEPS_PER_DAY } from "../../lib/time.ts";
import { RESOURCE_NAMES } from "../../model/resources.ts";
import type { Draft } from "../draft.ts";

export function requestPercentile(draft: Draft): void {
  const { policy, usage } = draft;
  // CPU can have samples where memory has none.
  const span = usage.spanSeconds || policy.window;
  for (const resource of RESOURCE_NAMES) {
    const { distribution, points } = usage[resource];
    if (!distribution) continue;
    const { request } = draft[resource];
    const percentile = policy[`${resource}Percentile`];
    const margin = describePercent(policy[`${resource}Margin`]);
    const level = distribution.percentile(percentile);
    const value = level * (1 + policy[`${resource}Margin`]);
    const scope = `over ${describeDuration(span)}${points === "all" ? ", start-up included," : ""}`;
    request.set(value, {
      rule: "percentile",
      text: `Its p${percentile} usage ${scope} is ${request.describe(level)}. Adding a margin of ${margin} gives ${request.describe(value)}.`,
      reason: `p${percentile} ${request.describe(level)} over ${shortDuration(span)} + ${margin}`,
      settings: ["window", `${resource}Percentile`, `${resource}Margin`],
    });
  }
}

/** Replicas surge together, and a node evicts the pods that are furthest above their requests. */
export function coverDailySurge({ policy, usage, memory: { request } }: Draft): void {
  const steps = Math.ceil(policy.dailySurge / STEP);
  if (steps === 0) return;
  const level = usage.memo.of(`daily surge of ${steps} steps`, () => {
    const levels = blocksOf(usage.memory.column, STEPS_PER_DAY).map((day) => nthHighest(day, steps) ?? Number.NaN);
    return Distribution.of(levels)?.median ?? 0;
  });
  request.raiseTo(level, {
    rule: "daily-surge",
    text: `On a typical day it uses at least ${request.describe(level)} for ${describeDuration(policy.dailySurge)}, so the request covers that.`,
    reason: `${request.describe(level)} for ${shortDuration(policy.dailySurge)} on a typical day`,
    settings: ["dailySurge"],
  });
}
