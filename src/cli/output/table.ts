import { distinct, getOrAdd, groupBy } from "../../lib/collections.ts";
import { printable, wrap } from "../../lib/terminal.ts";
import { isRisk } from "../../model/findings.ts";
import { describeBytes, describeCores } from "../../model/quantity.ts";
import { RESOURCE_FIELDS } from "../../model/resources.ts";
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import type { Totals } from "../../model/schemas/totals.ts";
import { sharesOf, sumTotals } from "../../model/totals.ts";
import { type UnitId, workloadKey } from "../../model/workload.ts";
import { change, describeWindow, styled } from "./cells.ts";
import type { Batches, ScanFacts } from "./formats.ts";

/** All that is kept of an item until the rows can be sorted. */
interface Row extends UnitId, Pick<Recommendation, "status"> {
  isOnlyContainer: boolean;
  cells: string[];
  monthlyChange: number;
  findings: string[];
  atRisk: boolean;
}

const STATUS_ORDER = ["resize", "withheld", "keep"];
const GAP = "  ";
const RISKS_NAMED = 10;

export async function* table(
  facts: ScanFacts,
  batches: Batches,
  currency: string,
  width: number,
): AsyncGenerator<string> {
  const rows: Row[] = [];
  let totals = sumTotals([]);
  for await (const items of batches) {
    const shares = sharesOf(items);
    totals = sumTotals([totals, ...shares.values()]);
    const pods = groupBy(items, workloadKey);
    for (const [item, share] of shares) rows.push(rowOf(item, share, pods.get(workloadKey(item))?.length === 1));
  }
  rows.sort(
    (a, b) =>
      STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status) ||
      Math.abs(b.monthlyChange) - Math.abs(a.monthlyChange),
  );

  const labelOf = labeller(rows);
  const headings = ["PODS", "CPU REQUEST", "CPU LIMIT", "MEM REQUEST", "MEM LIMIT", `${currency}/MO`];
  const widths = headings.map((heading, i) =>
    rows.reduce((most, row) => Math.max(most, row.cells[i]?.length ?? 0), heading.length),
  );
  const room = width - widths.reduce((sum, cell) => sum + GAP.length + cell, 0);
  const longest = rows.reduce((most, row) => Math.max(most, labelOf(row).length), "WORKLOAD".length);
  const labelWidth = Math.max("WORKLOAD".length, Math.min(room, longest));
  const line = (label: string, cells: string[]): string => {
    const isNumber = (i: number): boolean => i === 0 || i === cells.length - 1;
    const padded = cells.map((cell, i) => (isNumber(i) ? cell.padStart(widths[i] ?? 0) : cell.padEnd(widths[i] ?? 0)));
    // A long name gets a line of its own, so that it can always be copied whole.
    const start = label.length > labelWidth ? `${label}\n${" ".repeat(labelWidth)}` : label.padEnd(labelWidth);
    return [start, ...padded].join(GAP).trimEnd();
  };

  const lines = [`Advice from ${describeWindow(facts.window)}`, "", styled("bold", line("WORKLOAD", headings))];
  for (const row of rows) {
    lines.push(line(labelOf(row), row.cells));
    const remark = `${row.status === "withheld" ? "withheld: " : ""}${row.findings.join(", ")}`;
    for (const text of remark ? wrap(remark, width - 4) : []) {
      lines.push(row.atRisk ? styled("red", `  ! ${text}`) : styled("dim", `    ${text}`));
    }
  }
  const paragraphs = [describeCounts(totals), ...describeRisks(rows, labelOf), ...describeNext(rows, facts)];
  const [counts = [], ...rest] = paragraphs.map((paragraph) => wrap(paragraph, width));
  yield [...lines, "", ...counts, ...describeTotals(totals, currency), "", ...rest.flat(), ""].join("\n");
}

function rowOf(item: Recommendation, share: Totals, isOnlyContainer: boolean): Row {
  const { cluster, namespace, kind, name, container, status } = item;
  const monthlyChange = share.recommendedMonthly - share.currentMonthly;
  const changes = RESOURCE_FIELDS.map((field) => change(item, field));
  return {
    ...{ cluster, namespace, kind, name, container, status, isOnlyContainer, monthlyChange },
    cells: [String(item.replicas), ...changes, status === "resize" ? signed(monthlyChange) : ""],
    findings: distinct(item.findings.map(({ code }) => code)),
    atRisk: item.findings.some(isRisk),
  };
}

function money(amount: number): string {
  return amount.toFixed(Math.abs(amount) < 10 ? 2 : 0);
}

function signed(amount: number): string {
  return Math.abs(amount) < 0.005 ? "0" : `${amount > 0 ? "+" : ""}${money(amount)}`;
}

/** Names each row as `explain` takes it, with the cluster, kind and container only where they tell rows apart. */
function labeller(rows: Row[]): (row: Row) => string {
  const severalClusters = rows.some(({ cluster }) => cluster !== rows[0]?.cluster);
  const nameOf = (row: Row): string => workloadKey({ ...row, kind: "" });
  const kinds = new Map<string, Set<string>>();
  for (const row of rows) getOrAdd(kinds, nameOf(row), () => new Set()).add(row.kind);
  return (row) => {
    const kind = kinds.get(nameOf(row))?.size === 1 ? "" : `${row.kind}/`;
    const container = row.isOnlyContainer ? "" : `:${row.container}`;
    return printable(`${severalClusters ? `[${row.cluster}] ` : ""}${row.namespace}/${kind}${row.name}${container}`);
  };
}

function describeCounts({ containers, resize, keep, withheld }: Totals): string {
  return `${containers} container${containers === 1 ? "" : "s"}: ${resize} to resize, ${keep} to keep, ${withheld} withheld.`;
}

function describeTotals(totals: Totals, currency: string): string[] {
  const line = (name: string, from: number, to: number, describe: (value: number) => string): string => {
    const percent = Math.round((to / from - 1) * 100);
    const difference = from > 0 && percent !== 0 ? ` (${percent > 0 ? "+" : ""}${percent}%)` : "";
    return `  ${name.padEnd(18)}${describe(from)} → ${describe(to)}${difference}`;
  };
  return [
    line("CPU requested", totals.currentCpuCores, totals.recommendedCpuCores, describeCores),
    line("Memory requested", totals.currentMemoryBytes, totals.recommendedMemoryBytes, (bytes) =>
      describeBytes(Math.round(bytes)),
    ),
    `${line(`${currency} a month`, totals.currentMonthly, totals.recommendedMonthly, money)}, the price of what is requested`,
  ];
}

/** The rows are in order of money, so a container in danger may be far down. */
function describeRisks(rows: Row[], labelOf: (row: Row) => string): string[] {
  const risks = rows.filter(({ atRisk }) => atRisk);
  if (risks.length === 0) return [];
  const more = risks.length > RISKS_NAMED ? ` and ${risks.length - RISKS_NAMED} more` : "";
  return [`At risk now, marked "!": ${risks.slice(0, RISKS_NAMED).map(labelOf).join(", ")}${more}.`];
}

function describeNext(rows: Row[], { failures }: ScanFacts): string[] {
  const [top] = rows;
  const failed = failures.map(({ source }) => source).join(", ");
  return [
    ...(top ? [`For the reasons: rightsizer explain ${top.namespace}/${top.name}, with the same options.`] : []),
    ...(failed ? [`Left out, because they could not be collected: ${failed}.`] : []),
  ].map(printable);
}
