import type { OptionTable, OptionValues } from "../config/option.ts";
import { oneOf, text, valueType } from "../config/value-types.ts";

const labelName = valueType("label", "a Prometheus label name", (value) =>
  /^[a-zA-Z_]\w*$/.test(value) ? value : undefined,
);

export const sourceOptions = {
  prometheusUrl: { type: text("url"), secret: true, help: "Prometheus, or any server with its query API" },
  sourceName: { type: text("name"), help: "Names the source, and its cluster where series have no cluster label" },
  clusterLabel: { type: labelName, default: "cluster", help: "The label that tells clusters apart" },
  ownersFrom: { type: oneOf("auto", "query"), default: "auto", help: "`query` never uses the series API for owners" },
} as const satisfies OptionTable;

export type SourceSettings = OptionValues<typeof sourceOptions>;
