import { toCsv } from "../../lib/csv.ts";
import { localeOf } from "../../lib/locale.ts";
import { roundTo } from "../../lib/rounding.ts";
import { capitalised } from "../../lib/text.ts";
import { describeEffect } from "../../model/nodes/wording.ts";
import { describeAdoption, describeTroubleState, openTrouble } from "../../model/outcome.ts";
import { dashboardLinks } from "../../model/report/links.ts";
import { RESOURCE_FIELDS, type Resources } from "../../model/resources.ts";
import type { Outcome } from "../../model/schemas/outcome.ts";
import type { Report, ReportRow } from "../../model/schemas/report.ts";
import { describeHeldBack } from "../../model/wording.ts";
import type { UnitId } from "../../model/workload.ts";

interface CsvRow extends UnitId {
  team: string | null;
  from: Resources;
  to: Resources | null;
  saving: number | undefined;
  reason: string;
  heapSetting?: string | undefined;
}

const UNIT_COLUMNS = ["cluster", "namespace", "kind", "name", "container", "team"] as const;
const RESOURCE_COLUMNS = RESOURCE_FIELDS.flatMap((field) => [`from.${field}`, `to.${field}`]);
const COLUMNS = [
  "section",
  ...UNIT_COLUMNS,
  ...RESOURCE_COLUMNS,
  "savingMonthly",
  "currency",
  "reason",
  "url",
  "heapSetting",
];

/** A line for each row of each section. `from` and `to` are always the change to make, or the one that was made. */
export function renderCsv(report: Report, publicUrl: string | undefined): string {
  const links = dashboardLinks(publicUrl, report);
  const sections: Record<string, CsvRow[]> = {
    trouble: report.trouble.rows.map(rollback),
    atRisk: report.atRisk.rows.map(advice),
    savings: report.savings.rows.map(advice),
    heaps: report.heaps.rows.map(advice),
    new: report.new.rows.map(advice),
    resolved: report.resolved.rows.map(advice),
    adopted: report.adopted.rows.map(adoption),
    withheld: report.withheld.rows.map(advice),
  };
  const records = Object.entries(sections).flatMap(([section, rows]) =>
    rows.map((row) => ({
      ...row,
      section,
      savingMonthly: row.saving === undefined ? undefined : roundTo(row.saving, 2),
      currency: report.currency,
      url: links.container(row),
    })),
  );
  const warnings = report.warnings.map((reason) => ({ section: "warning", reason }));
  const held = report.heldBack.map((cause) => ({
    section: "heldBack",
    currency: report.currency,
    reason: describeHeldBack(cause, localeOf(report).money),
  }));
  const pools = (report.nodes?.pools.rows ?? []).map((pool) => ({
    section: "nodes",
    cluster: pool.cluster,
    name: pool.pool,
    currency: report.currency,
    reason: `${capitalised(describeEffect(pool, localeOf(report).money))}. ${pool.summary}`,
    url: links.nodes,
  }));
  return toCsv([...warnings, ...records, ...held, ...pools], { header: true, columns: COLUMNS });
}

function advice(row: ReportRow): CsvRow {
  return { ...row, from: row.current, to: row.recommended, saving: row.savingMonthly };
}

function adoption(outcome: Outcome): CsvRow {
  const reason = `${describeAdoption(outcome)} at ${outcome.changedAt}`;
  return { ...outcome, saving: outcome.freed?.monthly, reason };
}

function rollback(outcome: Outcome): CsvRow {
  const evidence = outcome.trouble.map((trouble) => trouble.evidence).join(", ");
  const reason = `After the cut at ${outcome.changedAt}: ${evidence}. ${describeTroubleState(outcome)}`;
  const to = openTrouble(outcome).length > 0 ? outcome.goBackTo : null;
  return { ...outcome, from: outcome.to, to, saving: undefined, reason };
}
