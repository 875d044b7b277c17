import { sourceKey } from "../collector/identity.ts";
import { compareText, distinct } from "../lib/collections.ts";
import { ExplainedError } from "../lib/errors.ts";
import { HOUR, STEP } from "../lib/time.ts";
import type { Report } from "../model/schemas/report.ts";
import type { Scan } from "../pipeline/scan.ts";
import { findBaseline } from "../store/reports/reports.ts";
import { composeReport, staleWarnings } from "./compose.ts";
import { type ReportSubject, readSubjects } from "./subjects.ts";

const STALE_AFTER = HOUR;
const TEAMS_NAMED = 20;

/** Outcomes, snoozes and the last report are read from the store if `serve` has put them there, and none is changed. */
export async function reportFromScan(scan: Scan, team: string | null): Promise<Report> {
  const { engine, sources, window } = scan;
  const { db, config } = engine;
  const at = window.end;
  const all = await readSubjects(db, scan.advise(), at);
  const subjects = team === null ? all : all.filter(({ item }) => item.team === team);
  if (team !== null && subjects.length === 0) throw unknownTeam(team, all);

  const warnings = sources.flatMap(({ source, collection }) =>
    staleWarnings(sourceKey(source), collection, at, STALE_AFTER),
  );
  const last = await findBaseline(db);
  const baseline = last && last.at < at + STEP ? last : undefined;
  return composeReport(subjects, { team, at, window, warnings, baseline }, config);
}

function unknownTeam(team: string, subjects: ReportSubject[]): ExplainedError {
  const teams = distinct(subjects.flatMap(({ item }) => item.team ?? [])).sort(compareText);
  const hint =
    teams.length > 0
      ? `The teams are ${teams.slice(0, TEAMS_NAMED).join(", ")}${teams.length > TEAMS_NAMED ? " and more" : ""}.`
      : "No workload has a team: see `teams` in the config file.";
  return new ExplainedError(`No workload belongs to team ${team}. ${hint}`);
}
