import { sourceKey } from "../collector/identity.ts";
import { compareText, distinct } from "../lib/collections.ts";
import { ExplainedError } from "../lib/errors.ts";
import { HOUR, STEP } from "../lib/time.ts";
import type { Report } from "../model/schemas/report.ts";
import { advise } from "../pipeline/advise.ts";
import type { Scan } from "../pipeline/scan.ts";
import { findBaseline } from "../store/reports/reports.ts";
import { composeReport } from "./compose.ts";
import { type Entry, readEntries } from "./entries.ts";
import { staleWarnings } from "./staleness.ts";

const STALE_AFTER = HOUR;
const TEAMS_NAMED = 20;

/** Outcomes, snoozes and the last report are read from the store if `serve` has put them there, and none is changed. */
export async function reportFromScan({ engine, sources, window }: Scan, team: string | null): Promise<Report> {
  const { db, config } = engine;
  const at = window.end;
  const perSource: Entry[][] = [];
  for (const { collection } of sources) perSource.push(await readEntries(db, advise(engine, collection), at));
  const all = perSource.flat();
  const entries = team === null ? all : all.filter(({ item }) => item.team === team);
  if (team !== null && entries.length === 0) throw unknownTeam(team, all);

  const warnings = sources.flatMap(({ source, collection }) =>
    staleWarnings({ source: sourceKey(source), collectedAt: at, stateAt: collection.stateAt }, at, STALE_AFTER),
  );
  const last = await findBaseline(db);
  const baseline = last && last.at < at + STEP ? last : undefined;
  return composeReport(entries, { team, at, window, warnings, baseline }, config);
}

function unknownTeam(team: string, entries: Entry[]): ExplainedError {
  const teams = distinct(entries.flatMap(({ item }) => item.team ?? [])).sort(compareText);
  const hint =
    teams.length > 0
      ? `The teams are ${teams.slice(0, TEAMS_NAMED).join(", ")}${teams.length > TEAMS_NAMED ? " and more" : ""}.`
      : "No workload has a team: see `teams` in the config file.";
  return new ExplainedError(`No workload belongs to team ${team}. ${hint}`);
}
