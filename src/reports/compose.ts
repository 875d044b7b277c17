import type { Config } from "../config/config.ts";
import { compareText } from "../lib/collections.ts";
import { fromIso, type TimeRange, toIso, toWindow, WEEK } from "../lib/time.ts";
import { findingLabel, isRisk, SEVERITIES } from "../model/findings.ts";
import { takesCapacityBack } from "../model/outcome.ts";
import { type Baseline, type Issue, issuesOf } from "../model/report/baseline.ts";
import { changedFields, isCpu, isLimit } from "../model/resources.ts";
import type { Freed, Outcome } from "../model/schemas/outcome.ts";
import type { Finding } from "../model/schemas/recommendation.ts";
import { type Report, type ReportRow, SECTION_ROWS, type Section, TOP_SAVINGS } from "../model/schemas/report.ts";
import { sumTotals } from "../model/totals.ts";
import { unitKey } from "../model/workload.ts";
import { openTrouble } from "../pipeline/outcomes/trouble.ts";
import type { Entry } from "./entries.ts";

const LATE_NEWS = 4 * WEEK;
const WITHHOLDING: ReadonlySet<Issue> = new Set(["short-history", "no-usage-data", "limit-range", "quota"]);

export interface ReportScope {
  /** Null for the whole fleet. */
  team: string | null;
  at: number;
  window: TimeRange;
  warnings: string[];
  baseline: Baseline | undefined;
}

/** `entries` are those of the team, or all. */
export function composeReport(entries: readonly Entry[], occasion: ReportScope, config: Config): Report {
  const { team, at, window, warnings, baseline } = occasion;
  const since = baseline?.at ?? at - WEEK;
  const awake = entries.filter(({ snoozed }) => !snoozed);
  const troubled = awake.filter(({ item }) => riskOf(item.findings)?.code === "trouble-after-cut");
  const untroubled = awake.filter(({ item }) => riskOf(item.findings)?.code !== "trouble-after-cut");
  const known = (entry: Entry): Issue[] => baseline?.told.get(entry.unitId)?.issues ?? [];
  // By what was told and not by time, since a change may be collected long after it was made.
  const isUntold = ({ unitId }: Entry, { changedAt }: Outcome): boolean =>
    changedAt > (baseline?.told.get(unitId)?.changedAt ?? toIso(baseline ? since - LATE_NEWS : since));
  const rows = (from: Entry[], rowOf: (entry: Entry) => ReportRow | undefined, size?: number): Section<ReportRow> =>
    sectionOf(from.flatMap((entry) => rowOf(entry) ?? []).sort(byImportance), size);

  const trouble = [
    ...troubled.flatMap(({ outcomes }) => outcomes.filter((outcome) => openTrouble(outcome, at).length > 0)),
    // Trouble that came and went between two reports has not been told yet.
    ...untroubled
      .filter((entry) => !known(entry).includes("trouble-after-cut"))
      .flatMap((entry) => entry.outcomes.filter((one) => wasResolvedSince(one, isUntold(entry, one) ? 0 : since))),
  ];
  const adopted = awake.flatMap((entry) =>
    entry.outcomes.filter((one) => one.adoption !== "unrelated" && isUntold(entry, one)),
  );
  return {
    id: null,
    team,
    at: toIso(at),
    timeZone: config.reports.timeZone,
    currency: config.prices.currency,
    window: toWindow(window),
    warnings,
    totals: sumTotals(entries.map(({ share }) => share)),
    freed: sumFreed(entries.flatMap(({ outcomes }) => standing(outcomes))),
    previousAt: baseline ? toIso(baseline.at) : null,
    trouble: sectionOf(trouble),
    atRisk: rows(untroubled, riskRow),
    savings: rows(untroubled, (entry) => (entry.share.savingsMonthly > 0 ? rowOf(entry) : undefined), TOP_SAVINGS),
    new: rows(baseline ? untroubled : [], (entry) => newRow(entry, known(entry))),
    resolved: rows(untroubled, (entry) => resolvedRow(entry, known(entry))),
    adopted: sectionOf(adopted.sort((a, b) => (b.freed?.monthly ?? 0) - (a.freed?.monthly ?? 0))),
    withheld: rows(awake, withheldRow),
  };
}

function sectionOf<Row>(rows: Row[], size: number = SECTION_ROWS): Section<Row> {
  return { total: rows.length, rows: rows.slice(0, size) };
}

function severityOf(finding: Finding | null): number {
  return finding ? SEVERITIES.indexOf(finding.severity) : -1;
}

function byImportance(a: ReportRow, b: ReportRow): number {
  return (
    severityOf(b.finding) - severityOf(a.finding) ||
    Math.abs(b.savingMonthly) - Math.abs(a.savingMonthly) ||
    compareText(unitKey(a), unitKey(b))
  );
}

function gravest(findings: Finding[]): Finding | undefined {
  return findings.toSorted((a, b) => severityOf(b) - severityOf(a))[0];
}

function riskOf(findings: Finding[]): Finding | undefined {
  return gravest(findings.filter(isRisk));
}

function rowOf({ item, share }: Entry, finding: Finding | null = null): ReportRow {
  const { cluster, namespace, kind, name, container, team, current, recommended } = item;
  const savingMonthly = share.savingsMonthly - share.increasesMonthly;
  const reason = finding?.message ?? reasonOf(item);
  return { cluster, namespace, kind, name, container, team, current, recommended, savingMonthly, finding, reason };
}

/** What decided the requests, or if they stay, the limits. */
function reasonOf({ current, recommended, reasons, findings }: Entry["item"]): string {
  const warning = findings.find(({ code }) => code === "trouble-after-cut");
  if (warning) return warning.message;
  const changed = changedFields(current, recommended ?? current);
  const requests = changed.filter((field) => !isLimit(field));
  return (requests.length > 0 ? requests : changed)
    .map((field) => `${isCpu(field) ? "CPU" : "Memory"}: ${reasons[field]}.`)
    .join(" ");
}

function riskRow(entry: Entry): ReportRow | undefined {
  const risk = riskOf(entry.item.findings);
  return risk && rowOf(entry, risk);
}

function withheldRow(entry: Entry): ReportRow | undefined {
  const { status, findings } = entry.item;
  if (status !== "withheld") return undefined;
  // A risk has a row of its own, and is rarely why advice is withheld.
  return rowOf(entry, gravest(findings.filter(({ code }) => WITHHOLDING.has(code))) ?? gravest(findings));
}

function newRow(entry: Entry, known: Issue[]): ReportRow | undefined {
  const fresh = issuesOf(entry.item).filter((issue) => !known.includes(issue));
  if (fresh.length === 0) return undefined;
  return rowOf(entry, riskOf(entry.item.findings.filter(({ code }) => fresh.includes(code))));
}

function resolvedRow(entry: Entry, known: Issue[]): ReportRow | undefined {
  const issues = issuesOf(entry.item);
  const gone = known.filter((issue) => !issues.includes(issue));
  // Advice that can no longer be given resolves nothing.
  if (gone.length === 0 || entry.item.status === "withheld") return undefined;
  const reason = gone.map((issue) => (issue === "resize" ? "Right size now" : `${findingLabel(issue)}: cleared`));
  return { ...rowOf(entry), reason: reason.join("; ") };
}

function wasResolvedSince({ trouble }: Outcome, since: number): boolean {
  return trouble.some(({ resolvedAt }) => resolvedAt !== null && fromIso(resolvedAt) > since);
}

/** A unit's adopted changes since somebody last raised a request against the advice. */
function standing(outcomes: Outcome[]): Outcome[] {
  const undone = outcomes.findLastIndex(takesCapacityBack);
  return outcomes.slice(undone + 1).filter(({ adoption }) => adoption !== "unrelated");
}

function sumFreed(outcomes: Outcome[]): Freed {
  const sum = (field: keyof Freed): number => outcomes.reduce((total, { freed }) => total + (freed?.[field] ?? 0), 0);
  return { cpuCores: sum("cpuCores"), memoryBytes: sum("memoryBytes"), monthly: sum("monthly") };
}
