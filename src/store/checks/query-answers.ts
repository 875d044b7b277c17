import { sql } from "kysely";
import { getOrAdd } from "../../lib/collections.ts";
import { toIso } from "../../lib/time.ts";
import type { QueryAnswer } from "../../model/schemas/query-answer.ts";
import type { Database } from "../database.ts";
import { given, isAnyOf } from "../history/rows.ts";

type UnitAnswer = Omit<QueryAnswer, "at"> & { unitId: number };

export async function saveQueryAnswers(db: Database, at: number, answers: readonly UnitAnswer[]): Promise<void> {
  const rows = given(answers, {
    unitId: "integer",
    cpuP90Cores: "double precision",
    memoryP90Bytes: "double precision",
    memoryPeakBytes: "double precision",
    outcome: "text",
  });
  await sql`
    insert into query_answers (at, unit_id, cpu_p90_cores, memory_p90_bytes, memory_peak_bytes, outcome)
    select ${at}::bigint, given.* from ${rows}
    on conflict (unit_id, at) do update set
      (cpu_p90_cores, memory_p90_bytes, memory_peak_bytes, outcome) =
      (excluded.cpu_p90_cores, excluded.memory_p90_bytes, excluded.memory_peak_bytes, excluded.outcome)`.execute(db);
}

/** By unit, oldest first. */
export async function readQueryAnswers(db: Database, unitIds: readonly number[]): Promise<Map<number, QueryAnswer[]>> {
  const rows = await db
    .selectFrom("query_answers")
    .select(["unit_id", "at", "outcome", "cpu_p90_cores as cpuP90Cores"])
    .select(["memory_p90_bytes as memoryP90Bytes", "memory_peak_bytes as memoryPeakBytes"])
    .where(isAnyOf("unit_id", unitIds))
    .orderBy("at")
    .execute();
  const answers = new Map<number, QueryAnswer[]>();
  for (const { unit_id, at, ...rest } of rows) getOrAdd(answers, unit_id, () => []).push({ at: toIso(at), ...rest });
  return answers;
}

export async function findRotation(db: Database, sourceId: number): Promise<number | undefined> {
  const query = db.selectFrom("rotations").select("done_until").where("source_id", "=", sourceId);
  return (await query.executeTakeFirst())?.done_until;
}

export async function saveRotation(db: Database, sourceId: number, doneUntil: number): Promise<void> {
  await db
    .insertInto("rotations")
    .values({ source_id: sourceId, done_until: doneUntil })
    .onConflict((conflict) => conflict.column("source_id").doUpdateSet({ done_until: doneUntil }))
    .execute();
}
