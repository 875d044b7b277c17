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
