import { globalOptions, scopeOptions, storeOptions } from "../config/common-options.ts";
import type { Option, OptionTable } from "../config/option.ts";
import { policyOptions } from "../config/policy-options.ts";
import { sourceOptions } from "../config/source-options.ts";

/** The tables that commands share, under their headings in the help and the docs. */
export const OPTION_GROUPS: Record<string, OptionTable> = {
  Scope: scopeOptions,
  Source: sourceOptions,
  Store: storeOptions,
  Policy: policyOptions,
  General: globalOptions,
};

/** The heading of the options that a command declares for itself. */
export const OWN_GROUP = "Options";

export const GROUP_TITLES = [OWN_GROUP, ...Object.keys(OPTION_GROUPS)];

export function groupOf(option: Option): string {
  return Object.entries(OPTION_GROUPS).find(([, table]) => Object.values(table).includes(option))?.[0] ?? OWN_GROUP;
}
