import { policyOptions } from "../analyzer/policy-options.ts";
import { scopeOptions, storeOptions } from "../config/common-options.ts";
import type { OptionTable, OptionValues } from "../config/option.ts";
import { sourceOptions } from "../prometheus/options.ts";

/** The options of every command that goes from Prometheus to advice. */
export const scanOptions = {
  ...scopeOptions,
  ...sourceOptions,
  ...storeOptions,
  ...policyOptions,
} as const satisfies OptionTable;

export type ScanOptions = OptionValues<typeof scanOptions>;
