import type { OptionTable } from "./option.ts";
import { instant, text, valueType } from "./value-types.ts";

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
