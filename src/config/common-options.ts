import type { OptionTable } from "./option.ts";
import { instant, text, toggle, valueType } from "./value-types.ts";

const namespaceName = valueType("name", "a namespace name, such as shop", (value) =>
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(value) ? value : undefined,
);

export const storeOptions = {
  databaseUrl: { type: text("url"), secret: true, help: "Postgres to keep history in, in place of the embedded store" },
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
