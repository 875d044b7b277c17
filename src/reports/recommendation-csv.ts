import { toCsv } from "../lib/csv.ts";
import { RESOURCE_FIELDS } from "../model/resources.ts";
import type { Recommendation } from "../model/schemas/recommendation.ts";

const COLUMNS = [
  ...["cluster", "namespace", "kind", "name", "container", "containerType", "injected", "team", "status", "replicas"],
  ...RESOURCE_FIELDS.flatMap((field) => [`current.${field}`, `recommended.${field}`]),
  ...["requests.cpu", "limits.cpu", "requests.memory", "limits.memory"].map((field) => `resources.${field}`),
  ...["observed.cpuP90Cores", "observed.memoryP90Bytes", "observed.memoryPeakBytes"],
  ...["qos.current", "qos.recommended", "cost.currentMonthly", "cost.recommendedMonthly", "findings"],
];

/** Columns are named after the JSON's fields. */
export const CSV_HEADER = `${COLUMNS.join(",")}\n`;

/** The lines that follow `CSV_HEADER`, for any number of batches. */
export function csvRows(
  items: readonly Omit<Recommendation, "queries" | "limitBasis" | "rationale" | "reasons">[],
): string {
  const records = items.map((item) => ({ ...item, findings: item.findings.map(({ code }) => code).join(" ") }));
  return toCsv(records, { columns: COLUMNS });
}
