import { toCsv } from "../lib/csv.ts";
import { RESOURCE_FIELDS } from "../model/resources.ts";
import type { Recommendation } from "../model/schemas/recommendation.ts";

const COLUMNS = [
  ...["cluster", "namespace", "kind", "name", "container", "containerType", "injected", "team", "status", "replicas"],
  ...RESOURCE_FIELDS.flatMap((field) => [`current.${field}`, `recommended.${field}`]),
  ...["requests.cpu", "limits.cpu", "requests.memory", "limits.memory"].map((field) => `resources.${field}`),
  ...["observed.cpuP90Cores", "observed.memoryP90Bytes", "observed.memoryPeakBytes"],
  ...["qos.current", "qos.recommended", "cost.currentMonthly", "cost.recommendedMonthly", "findings"],
  ...["savingsMonthly", "increasesMonthly", "snoozedMonthly", "heldBackMonthly"].map((field) => `cost.${field}`),
  ...["holds", "atRisk", "snooze.until", "meanReplicas", "window.start", "window.end", "dataAt"],
  ...["runtime", "currentBytes", "recommendedBytes", "setting.text", "savingsMonthly"].map((field) => `heap.${field}`),
  ...RESOURCE_FIELDS.map((field) => `heap.recommended.${field}`),
];

/** Columns are named after the JSON's fields. */
export const CSV_HEADER = `${COLUMNS.join(",")}\n`;

/** The lines that follow `CSV_HEADER`, for any number of batches. */
export function csvRows(items: readonly Recommendation[]): string {
  const codes = (list: { code: string }[]): string => list.map(({ code }) => code).join(" ");
  const records = items.map((item) => ({ ...item, findings: codes(item.findings), holds: codes(item.holds) }));
  return toCsv(records, { columns: COLUMNS });
}
