import { sql } from "kysely";
import type { Baseline, Delivery, Report, ReportHead } from "../../model/schemas/report.ts";
import type { Database } from "../database.ts";
import { type Page, type PageQuery, pageOf } from "./page.ts";

interface ReportRun extends Baseline {
  dueAt: number;
  reports: { report: Report; destinations: Pick<Delivery, "channel" | "target">[] }[];
}

interface ReportQuery extends PageQuery {
  /** "" stands for the whole fleet. */
  team?: string[];
}

export async function findLastRunTime(db: Database): Promise<number | undefined> {
  const row = await db
    .selectFrom("report_runs")
    .select("made_at")
    .orderBy("due_at", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.made_at;
}

export async function findBaseline(db: Database): Promise<Baseline | undefined> {
  const row = await db.selectFrom("report_runs").selectAll().where("told", "is not", null).executeTakeFirst();
  return row && { at: row.made_at, reported: new Map(row.told) };
}

/** Stores the reports together with their deliveries. Resolves to false if this run is stored already. */
export async function writeReportRun(db: Database, { dueAt, at, reported, reports }: ReportRun): Promise<boolean> {
  return db.transaction().execute(async (tx) => {
    const run = await tx
      .insertInto("report_runs")
      .values({ due_at: dueAt, made_at: at, told: JSON.stringify([...reported]) })
      .onConflict((conflict) => conflict.doNothing())
      .returning("due_at")
      .executeTakeFirst();
    if (!run) return false;
    await tx
      .updateTable("report_runs")
      .set({ told: null })
      .where("due_at", "!=", dueAt)
      .where("told", "is not", null)
      .execute();
    for (const { report, destinations } of reports) {
      const id = await insertReport(tx, dueAt, report);
      const rows = destinations.map(({ channel, target }) => ({ report_id: id, channel, target, next_attempt_at: at }));
      if (rows.length > 0) await tx.insertInto("deliveries").values(rows).execute();
    }
    return true;
  });
}

async function insertReport(tx: Database, dueAt: number, report: Report): Promise<number> {
  const { id: _, team, at, timeZone, currency, window, warnings, totals, freed, ...sections } = report;
  const head = { team, at, timeZone, currency, window, warnings, totals, freed };
  const { id } = await tx
    .insertInto("reports")
    .values({ due_at: dueAt, team, head: JSON.stringify(head), sections: JSON.stringify(sections) })
    .returning("id")
    .executeTakeFirstOrThrow();
  return id;
}

export async function findReport(db: Database, id: number): Promise<Report | undefined> {
  const row = await db.selectFrom("reports").select(["head", "sections"]).where("id", "=", id).executeTakeFirst();
  return row && { id, ...row.head, ...row.sections };
}

/** Newest first, and of one run the fleet's before the teams'. */
export async function listReports(db: Database, query: ReportQuery): Promise<Page<ReportHead>> {
  const { team, cursor, limit } = query;
  const matching = db
    .selectFrom("reports")
    .$if(team !== undefined, (all) => all.where(sql<boolean>`coalesce(team, '') = any(${team})`));
  const { total } = await matching.select(({ fn }) => fn.countAll<number>().as("total")).executeTakeFirstOrThrow();
  const rows = await matching
    .select(["due_at as at", "id", "head"])
    .$if(cursor !== undefined, (rest) =>
      rest.where(sql<boolean>`(due_at, -id) < (${cursor?.at}, ${-(cursor?.id ?? 0)})`),
    )
    .orderBy("due_at", "desc")
    .orderBy("id")
    .limit(limit + 1)
    .execute();
  return pageOf(
    rows.map(({ at, id, head }) => ({ at, id, item: { id, ...head } })),
    total,
    query,
  );
}
