import { sql } from "kysely";
import type { RecommendationChange } from "../../model/schemas/recommendation.ts";
import type { Database } from "../database.ts";
import { isAnyOf } from "../history/rows.ts";

export async function recordAdviceChanges(db: Database, generationId: number, at: number): Promise<void> {
  await sql`
    insert into advice_history (unit_id, generation_id, at, verdict)
    select a.unit_id, a.generation_id, ${at}::bigint, a.verdict
    from advice a
    where a.generation_id = ${generationId} and a.verdict is distinct from (
      select h.verdict from advice_history h where h.unit_id = a.unit_id order by h.generation_id desc limit 1
    )`.execute(db);
}

/** Oldest first. */
export async function readAdviceHistory(db: Database, unitIds: readonly number[]): Promise<RecommendationChange[]> {
  const rows = await db
    .selectFrom("advice_history")
    .selectAll()
    .where(isAnyOf("unit_id", unitIds))
    .orderBy("generation_id")
    .execute();
  return rows.map((row) => ({ unitId: row.unit_id, generation: row.generation_id, at: row.at, ...row.verdict }));
}

/** A verdict that still holds stays, however old it is. */
export async function pruneAdviceHistory(db: Database, before: number): Promise<void> {
  await sql`
    delete from advice_history h
    where h.at < ${before} and (
      exists (select from advice_history newer where newer.unit_id = h.unit_id and newer.generation_id > h.generation_id)
      or not exists (
        select from generations g join advice a on a.generation_id = g.id
        where g.state = 'current' and a.unit_id = h.unit_id
      )
    )`.execute(db);
}
