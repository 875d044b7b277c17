import { ExplainedError } from "../lib/errors.ts";
import { systemClock, toIso } from "../lib/time.ts";
import { kubeOptions } from "./kube-options.ts";
import type { OptionTable, OptionValues } from "./option.ts";
import { policyOptions } from "./policy-options.ts";
import { sourceOptions } from "./source-options.ts";
import { instant, text, toggle, valueType } from "./value-types.ts";

const namespaceName = valueType("name", "a namespace name, such as shop", (value) =>
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(value) ? value : undefined,
);

export const storeOptions = {
  databaseUrl: { type: text("url"), secret: true, help: "Postgres to keep history in, in place of the embedded store" },
  databaseCaFile: { type: text("path"), help: "PEM file of the CAs to trust for Postgres; turns TLS on" },
  dataDir: { type: text("path"), help: "Folder of the embedded store (default: your data folder for rightsizer)" },
} as const satisfies OptionTable;

export const scopeOptions = {
  namespace: { type: namespaceName, multiple: true, help: "Query and advise only this namespace" },
  at: { type: instant, help: "End of the window (default: now)" },
} as const satisfies OptionTable;

/** Every command has these. They cannot be set in the config file. */
export const globalOptions = {
  config: { type: text("path"), help: "YAML file with any of these options, and with what only a file can hold" },
  debug: { type: toggle, default: "false", help: "Show the stack trace of an error" },
} as const satisfies OptionTable;

/** The options of every command that goes from Prometheus to advice. */
export const scanOptions = {
  ...scopeOptions,
  ...kubeOptions,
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
