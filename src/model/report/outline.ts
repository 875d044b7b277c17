// What a report says, in plain text. Each format lays it out and escapes it.

import { distinct } from "../../lib/collections.ts";
import { type Locale, localeOf } from "../../lib/locale.ts";
import { roundTo } from "../../lib/rounding.ts";
import { capitalised, counted, describePercent, sentences } from "../../lib/text.ts";
import { DAY, fromIso } from "../../lib/time.ts";
import { findingLabel, heldBecause } from "../findings.ts";
import {
  describeEffect,
  describeFirstToApply,
  describeNeeded,
  describeNodeTotals,
  describePoolChange,
} from "../nodes/wording.ts";
import {
  describeAdoption,
  describeHeapWayBack,
  describeTroubleState,
  describeWayBack,
  openTrouble,
} from "../outcome.ts";
import { describeBytes, describeCores } from "../quantity.ts";
import type { Pool, PoolChange } from "../schemas/nodes.ts";
import type { Outcome } from "../schemas/outcome.ts";
import type { HeapRow, Report, ReportNodes, ReportRow, Section } from "../schemas/report.ts";
import type { HeldBack } from "../schemas/totals.ts";
import {
  describeChange,
  describeHeapTotals,
  describeNoRisk,
  describeNoSaving,
  describePairPrice,
  isWorthShowing,
} from "../wording.ts";
import { spansClusters, UNNAMED_CLUSTER, type UnitId } from "../workload.ts";
import { dashboardLinks, type Links } from "./links.ts";

export type ReportTone = "bad" | "good" | "plain";

export interface ReportLine {
  name: string;
  place: string;
  url: string | undefined;
  /** The one figure or word that the row is about. */
  badge: string;
  tone: ReportTone;
  values: string[];
  note: string;
}

export interface ReportPart {
  title: string;
  urgent: boolean;
  /** Shown above the lines, or in their place. */
  intro: string;
  total: number;
  lines: ReportLine[];
  url: string | undefined;
}

export interface Outline {
  title: string;
  /** The news in one line, for a subject or a notification. */
  subject: string;
  period: string;
  warnings: string[];
  figures: { value: string; label: string; tone: ReportTone }[];
  parts: ReportPart[];
  footnote: string;
  url: string | undefined;
}

interface Context extends Locale {
  report: Report;
  links: Links;
  /** Those that its rows are in. */
  clusters: string[];
}

const MAIN_LINES = 10;
const MINOR_LINES = 5;

export function outlineOf(report: Report, publicUrl: string | undefined): Outline {
  const { trouble, atRisk, savings, heaps, resolved, adopted, withheld } = report;
  const sections: Section<UnitId>[] = [trouble, atRisk, savings, heaps, report.new, resolved, adopted, withheld];
  const clusters = distinct(sections.flatMap(({ rows }) => rows.map(({ cluster }) => cluster)));
  const context = { report, clusters, links: dashboardLinks(publicUrl, report), ...localeOf(report) };
  const { money, day, time } = context;
  const { totals, window } = report;
  const title = `Rightsizing report for ${report.team ?? "the whole fleet"}`;
  const news = [
    report.warnings.length > 0 && "stale data",
    report.trouble.total > 0 && `trouble after ${counted(report.trouble.total, "cut")}`,
    totals.atRisk > 0 && `${totals.atRisk} at risk`,
    `${money(totals.savingsMonthly)} a month to save`,
  ];
  const snoozed = totals.snoozed > 0 ? `, ${totals.snoozed} snoozed` : "";
  const cluster = clusters.length === 1 && clusters[0] !== UNNAMED_CLUSTER ? ` · cluster ${clusters[0]}` : "";
  return {
    title,
    subject: `${title}: ${news.filter(Boolean).join(", ")}`,
    period: `${day(window.start)} to ${time(window.end)}${cluster} · ${counted(totals.containers, "container")}${snoozed}`,
    warnings: report.warnings,
    figures: [
      { value: String(totals.atRisk), label: "at risk", tone: totals.atRisk > 0 ? "bad" : "plain" },
      { value: money(totals.savingsMonthly), label: "a month to save", tone: "good" },
      { value: money(totals.increasesMonthly), label: "a month to add", tone: "plain" },
      { value: money(report.freed.monthly), label: "a month freed so far", tone: "plain" },
    ],
    parts: partsOf(context).filter((part) => part.total > 0 || part.intro),
    footnote: `${report.nodes?.pools.total ? "Apart from nodes, amounts" : "Amounts"} are the price of CPU and memory requests, which come to ${money(totals.currentMonthly)} a month now. A bill falls only when nodes are removed.`,
    url: context.links.report,
  };
}

function partsOf(context: Context): ReportPart[] {
  const { report, links, day } = context;
  const since = report.previousAt ? ` since ${day(report.previousAt)}` : "";
  const part = <Row>(
    title: string,
    { total, rows }: Section<Row>,
    size: number,
    line: (row: Row) => ReportLine,
  ): ReportPart => ({
    title,
    urgent: false,
    intro: "",
    total,
    lines: rows.slice(0, size).map(line),
    url: links.workloads(),
  });
  const held = { total: report.heldBack.length, rows: report.heldBack };
  const advice = (row: ReportRow): ReportLine => adviceLine(row, context);
  return [
    {
      ...part("Trouble after a cut", report.trouble, MAIN_LINES, (row) => troubleLine(row, context)),
      urgent: true,
      url: links.outcomes({ trouble: "true" }),
    },
    {
      ...part("At risk", report.atRisk, MAIN_LINES, advice),
      intro: report.totals.atRisk === 0 ? describeNoRisk(report.totals) : "",
      url: links.workloads({ atRisk: "true", sort: "risk" }),
    },
    ...(report.nodes ? nodeParts(report.nodes, context) : []),
    {
      ...part("Biggest savings", report.savings, MAIN_LINES, advice),
      intro: report.savings.total === 0 ? describeNoSaving(report.heldBack, report.totals) : "",
      url: links.workloads({ status: "resize", snoozed: "false" }),
    },
    {
      ...part("Heaps to resize", report.heaps, MAIN_LINES, (row) => heapLine(row, context)),
      intro: report.heaps.total > 0 ? describeHeapTotals(report.totals, context.money) : "",
      url: links.workloads({ heap: "true", snoozed: "false", sort: "heap" }),
    },
    {
      ...part("Held back", held, MAIN_LINES, (row) => heldLine(row, context)),
      intro:
        held.total > 0
          ? "These requests and limits are not lowered yet, since the data does not show that a cut is safe."
          : "",
    },
    part(`New${since}`, report.new, MINOR_LINES, (row) => ({ ...advice(row), values: [], note: "" })),
    part(`Resolved${since}`, report.resolved, MINOR_LINES, (row) => ({
      ...identify(row, context),
      badge: row.reason,
      tone: "good",
      values: [],
      note: "",
    })),
    {
      ...part(`Adopted${since}`, report.adopted, MINOR_LINES, (row) => adoptedLine(row, context)),
      url: links.outcomes({ adoption: ["followed", "partly"] }),
    },
    {
      ...part("Could not be advised", report.withheld, MINOR_LINES, advice),
      url: links.workloads({ status: "withheld" }),
    },
  ];
}

function nodeParts({ totals, missing, pools, changes }: ReportNodes, { links, money, day }: Context): ReportPart[] {
  const severalClusters = spansClusters([...pools.rows, ...changes.rows]);
  const nameOf = ({ pool, cluster }: Pool | PoolChange): Pick<ReportLine, "name" | "place" | "url"> => ({
    name: pool,
    place: severalClusters ? `pool in cluster ${cluster}` : "pool",
    url: links.nodes,
  });
  const lacking = missing.slice(0, MINOR_LINES).map(
    (note): ReportLine => ({
      name: "Not counted",
      place: "nodes",
      url: links.nodes,
      badge: "no data",
      tone: "plain",
      values: [],
      note,
    }),
  );
  const counts = pools.rows.slice(0, MINOR_LINES).map(
    (pool): ReportLine => ({
      ...nameOf(pool),
      badge: describeEffect(pool, money),
      tone: pool.canGo.atMost > 0 ? "good" : "plain",
      values: [
        counted(pool.nodes, "node"),
        ...(pool.after ? [`${pool.neededNow} needed today`, `${describeNeeded(pool)} after the advice`] : []),
      ],
      note: sentences(pool.summary, describeFirstToApply(pool)).replaceAll("`", ""),
    }),
  );
  const moves = changes.rows.slice(0, MINOR_LINES).map(
    (change): ReportLine => ({
      ...nameOf(change),
      badge: describePoolChange(change),
      tone: change.now < change.before ? "good" : "plain",
      values: [`${change.before} → ${change.now} nodes since ${day(change.adoptedAt)}`],
      note: "",
    }),
  );
  const common = { urgent: false, url: links.nodes };
  const intro = pools.total > 0 ? describeNodeTotals(totals, money) : "";
  return [
    { ...common, title: "Nodes", intro, total: missing.length + pools.total, lines: [...lacking, ...counts] },
    { ...common, title: "Nodes since advice was adopted", intro: "", total: changes.total, lines: moves },
  ];
}

function identify(
  unit: UnitId & { team: string | null },
  { report, links, clusters }: Context,
): Pick<ReportLine, "name" | "place" | "url"> {
  const place = [
    unit.kind,
    unit.container !== unit.name && `container ${unit.container}`,
    clusters.length > 1 && `cluster ${unit.cluster}`,
    report.team === null && unit.team !== null && `team ${unit.team}`,
  ];
  return {
    name: `${unit.namespace}/${unit.name}`,
    place: place.filter(Boolean).join(", "),
    url: links.container(unit),
  };
}

function adviceLine(row: ReportRow, context: Context): ReportLine {
  const line = {
    ...identify(row, context),
    values: row.recommended ? describeChange(row.current, row.recommended) : [],
    note: row.reason,
  };
  if (row.finding) return { ...line, badge: findingLabel(row.finding.code), tone: row.recommended ? "bad" : "plain" };
  const amount = `${context.money(Math.abs(row.savingMonthly))} a month`;
  return row.savingMonthly > 0
    ? { ...line, badge: `saves ${amount}`, tone: "good" }
    : { ...line, badge: row.savingMonthly < 0 ? `adds ${amount}` : "resize", tone: "plain" };
}

function heapLine(row: HeapRow, context: Context): ReportLine {
  return {
    ...identify(row, context),
    badge: describePairPrice(row.savingMonthly, context.money) ?? "resize",
    tone: row.savingMonthly > 0 ? "good" : "plain",
    values: [`set ${row.heapSetting}`, ...describeChange(row.current, row.recommended)],
    note: `Apply all of these together. ${row.reason}`,
  };
}

function heldLine({ code, containers, monthly, release }: HeldBack, { links, money }: Context): ReportLine {
  return {
    name: capitalised(heldBecause(code)),
    place: counted(containers, "container"),
    url: links.workloads({ hold: code }),
    badge: isWorthShowing(monthly) ? `${money(monthly)} a month` : "no known saving",
    tone: "plain",
    values: [],
    note: release.replaceAll("`", ""),
  };
}

function troubleLine(outcome: Outcome, context: Context): ReportLine {
  const { from, to, trouble, changedAt } = outcome;
  const cut = `Changed on ${context.day(changedAt)}: ${describeChange(from, to).join(", ")}.`;
  const wayBack = describeWayBack(outcome);
  const open = openTrouble(outcome).length > 0;
  return {
    ...identify(outcome, context),
    badge: trouble.map(({ evidence }) => evidence).join(", "),
    tone: open ? "bad" : "plain",
    values: wayBack ? [wayBack] : [],
    note: open ? sentences(describeHeapWayBack(outcome), cut) : `${cut} ${describeTroubleState(outcome)}`,
  };
}

function adoptedLine(outcome: Outcome, context: Context): ReportLine {
  const { freed, before, after } = outcome;
  const line = { ...identify(outcome, context), values: describeChange(outcome.from, outcome.to) };
  const heap = outcome.advisedHeap ? `, from the advice that goes with ${outcome.advisedHeap}` : "";
  const adopted = `${describeAdoption(outcome)} on ${context.day(outcome.changedAt)}${heap}.`;
  if (outcome.replacedAt !== null) return { ...line, badge: "changed again", tone: "plain", note: adopted };
  if (freed === null) return { ...line, badge: "too early to tell", tone: "plain", note: adopted };

  const days = Math.round((fromIso(after.end) - fromIso(after.start)) / DAY);
  const gains = [
    freed.cpuCores > 0 && `${describeCores(freed.cpuCores)} CPU`,
    freed.memoryBytes > 0 && `${describeBytes(freed.memoryBytes)} of memory`,
  ].filter(Boolean);
  const comparisons = [
    ["OOM kills", before.oomKills, after.oomKills],
    ["restarts", before.restarts, after.restarts],
    ["evictions", before.evictions, after.evictions],
    ["throttling", describePercent(before.throttledShare ?? 0), describePercent(after.throttledShare ?? 0)],
    ["mean replicas", roundTo(before.meanReplicas, 1), roundTo(after.meanReplicas, 1)],
  ].flatMap(([name, was, is]) => (was === is ? [] : [`${name} ${was} → ${is}`]));
  const note = sentences(
    adopted,
    gains.length > 0 && `Freed ${gains.join(" and ")}.`,
    `After ${counted(days, "day")}: ${comparisons.join(", ") || "nothing got worse"}.`,
  );
  return {
    ...line,
    badge: `${freed.monthly > 0 ? "freed" : "added"} ${context.money(Math.abs(freed.monthly))} a month`,
    tone: freed.monthly > 0 && outcome.trouble.length === 0 ? "good" : "plain",
    note,
  };
}

/** Says how many rows a part leaves out, if any. */
export function moreOf({ total, lines }: ReportPart): string | undefined {
  return total > lines.length ? `${(total - lines.length).toLocaleString("en-US")} more` : undefined;
}
