import { compareText, distinct, groupBy } from "../../lib/collections.ts";
import { lastDue } from "../../lib/cron.ts";
import { DAY } from "../../lib/time.ts";
import { baselineOf } from "../../model/report/baseline.ts";
import type { Report } from "../../model/schemas/report.ts";
import { composeReport } from "../../reports/compose.ts";
import { routerOf } from "../../reports/delivery/destinations.ts";
import { deliverDue } from "../../reports/delivery/outbox.ts";
import { type Entry, readEntries } from "../../reports/entries.ts";
import { staleWarnings } from "../../reports/staleness.ts";
import { type Generation, readCurrentGenerations, readPublished } from "../../store/advice/generations.ts";
import { readRuns } from "../../store/advice/runs.ts";
import { findBaseline, findLastRunTime, writeReportRun } from "../../store/reports/reports.ts";
import type { ReportTaskContext } from "./context.ts";

/** Runs about once a minute, on one replica at a time, and reads from the store what is due. */
export function runReports(context: ReportTaskContext): Promise<void> {
  return makeDueReports(context).finally(() => deliverDue(context));
}

/** However many scheduled times have passed since the last run, there is one run for them. */
async function makeDueReports(context: ReportTaskContext): Promise<void> {
  const { db, config, clock, log } = context;
  const at = Math.floor(clock());
  const dueAt = lastDue(config.reports, at);
  const lastRunAt = await findLastRunTime(db);
  if ((lastRunAt !== undefined && lastRunAt >= dueAt) || !(await hasCaughtUp(context, at))) return;
  const generations = await readCurrentGenerations(db);
  if (generations.length === 0) return;

  const bySource = new Map<Generation, Entry[]>();
  for (const generation of generations)
    bySource.set(generation, await readEntries(db, readPublished(db, generation), at));
  const reports = await composeAll(context, bySource, at);
  // A new installation gets a report to look at, but nobody expects one in their inbox before the scheduled day.
  const destinationsOf = lastRunAt === undefined && at - dueAt > DAY ? () => [] : routerOf(config.reports);
  const written = await writeReportRun(db, {
    dueAt,
    ...baselineOf([...bySource.values()].flat(), at),
    reports: reports.map((report) => ({ report, destinations: destinationsOf(report.team) })),
  });
  if (written) log.info({ reports: reports.length }, "Made the reports");
}

/** After downtime the report waits for a collection, whether that succeeds or not. */
async function hasCaughtUp(
  { db, sources, sourcesTried, staleAfter }: ReportTaskContext,
  now: number,
): Promise<boolean> {
  const runs = await readRuns(db);
  return sourcesTried && sources.every((key) => (runs.get(key)?.finishedAt ?? 0) > now - staleAfter);
}

/** The fleet's report first, then each team's. */
async function composeAll(
  context: ReportTaskContext,
  bySource: Map<Generation, Entry[]>,
  at: number,
): Promise<Report[]> {
  const { db, config, sources, staleAfter } = context;
  const baseline = await findBaseline(db);
  const generations = [...bySource.keys()];
  const missing = sources.filter((key) => !generations.some(({ sourceKey }) => sourceKey === key));
  const compose = (team: string | null, entries: Entry[], used: Generation[]): Report => {
    const freshness = [
      ...used.map(({ sourceKey, window, stateAt }) => ({ source: sourceKey, collectedAt: window.end, stateAt })),
      ...missing.map((source) => ({ source, collectedAt: undefined, stateAt: undefined })),
    ];
    const warnings = freshness.flatMap((source) => staleWarnings(source, at, staleAfter));
    const { window } = used.reduce((newest, other) => (other.window.end > newest.window.end ? other : newest));
    return composeReport(entries, { team, at, window, warnings, baseline }, config);
  };

  const all = [...bySource].flatMap(([generation, entries]) => entries.map((entry) => ({ generation, entry })));
  const teams = [...groupBy(all, ({ entry }) => entry.item.team)]
    .flatMap(([team, members]) => (team === null ? [] : [{ team, members }]))
    .sort((a, b) => compareText(a.team, b.team));
  return [
    compose(null, [...bySource.values()].flat(), generations),
    ...teams.map(({ team, members }) =>
      compose(
        team,
        members.map(({ entry }) => entry),
        distinct(members.map(({ generation }) => generation)),
      ),
    ),
  ];
}
