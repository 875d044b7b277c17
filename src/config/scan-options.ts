import { ExplainedError } from "../lib/errors.ts";
import { systemClock, toIso } from "../lib/time.ts";
import { scopeOptions, storeOptions } from "./common-options.ts";
import type { OptionTable, OptionValues } from "./option.ts";
import { policyOptions } from "./policy-options.ts";
import { sourceOptions } from "./source-options.ts";

/** The options of every command that goes from Prometheus to advice. */
export const scanOptions = {
  ...scopeOptions,
  ...sourceOptions,
  ...storeOptions,
  ...policyOptions,
} as const satisfies OptionTable;

export type ScanOptions = OptionValues<typeof scanOptions>;

/** A time taken on another machine, or rounded to the minute, may be a little ahead of this clock. */
const CLOCK_SKEW_SECONDS = 60;

/** The time that `--at` gives, or now. */
export function windowEnd(at: number | undefined, now = systemClock()): number {
  if (at !== undefined && at > now + CLOCK_SKEW_SECONDS) {
    throw new ExplainedError(`--at ${toIso(at)} is in the future: it is now ${toIso(now)}.`);
  }
  return Math.min(at ?? now, now);
}
