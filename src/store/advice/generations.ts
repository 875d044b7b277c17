import { sql } from "kysely";
import type { TimeRange } from "../../lib/time.ts";
import type { Recommendation, RecommendationRow } from "../../model/schemas/recommendation.ts";
import type { Database } from "../database.ts";

/** One source's advice at one time. The one before the current is kept, for readers who are half-way through it. */
export interface Generation {
  id: number;
  sourceKey: string;
  sourceId: number;
  current: boolean;
  window: TimeRange;
  stateAt: number;
  publishedAt: number;
  containers: number;
  notices: string[];
}

const BATCH_SIZE = 250;

export async function readGenerations(db: Database): Promise<Generation[]> {
  const rows = await db.selectFrom("generations").selectAll().where("state", "!=", "draft").orderBy("id").execute();
  return rows.map((row) => ({
    id: row.id,
    sourceKey: row.source_key,
    sourceId: row.source_id,
    current: row.state === "current",
    window: { start: row.window_start, end: row.window_end },
    stateAt: row.state_at,
    publishedAt: row.published_at,
    containers: row.containers,
    notices: row.notices,
  }));
}

export async function readCurrentGenerations(db: Database): Promise<Generation[]> {
  return (await readGenerations(db)).filter((generation) => generation.current);
}

/** In batches, each item also as its JSON text. Throws rather than end early if the generation is deleted meanwhile. */
export async function* readPublished(
  db: Database,
  generation: Generation,
): AsyncGenerator<(RecommendationRow & { json: string })[]> {
  let lastUnitId = -1;
  for (let read = 0; read < generation.containers; read += BATCH_SIZE) {
    const rows = await db
      .selectFrom("advice")
      .select(["unit_id as unitId", "workload_id as workloadId", sql<string>`item::text`.as("json")])
      .where("generation_id", "=", generation.id)
      .where("unit_id", ">", lastUnitId)
      .orderBy("unit_id")
      .limit(BATCH_SIZE)
      .execute();
    const last = rows.at(-1);
    if (!last) throw new Error(`Generation ${generation.id} was replaced while it was being read.`);
    lastUnitId = last.unitId;
    yield rows.map((row) => ({ ...row, item: JSON.parse(row.json) as Recommendation }));
  }
}
