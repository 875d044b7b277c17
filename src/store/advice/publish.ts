import { sql } from "kysely";
import { batches, distinct } from "../../lib/collections.ts";
import { DAY, type TimeRange } from "../../lib/time.ts";
import type { Recommendation, RecommendationRow, RecommendationState } from "../../model/schemas/recommendation.ts";
import { sharesOf, sumTotals } from "../../model/totals.ts";
import type { Database } from "../database.ts";
import { recordAdviceChanges } from "./advice-history.ts";
import { type TotalsCell, writeDailyTotals } from "./daily-totals.ts";

export interface Publication {
  collection: { sourceId: number; window: TimeRange; stateAt: number; notices: string[] };
  /** Each batch holds whole workloads. */
  batches: AsyncIterable<RecommendationRow[]> | Iterable<RecommendationRow[]>;
  now: number;
  /** Advice from any other source is withdrawn. Without this, only that for the same clusters is. */
  configuredKeys?: readonly string[];
  /** By unit id. Snoozed advice is left out of the day's totals. */
  snoozes?: ReadonlyMap<number, object>;
}

interface DraftGeneration {
  id: number;
  sourceKey: string;
  cells: Map<string, TotalsCell>;
}

const ROWS_PER_INSERT = 200;

/**
 * Replaces a source's advice, and resolves to the new generation's number. Hold the source's lock.
 * The items go into a draft that no reader sees, so a publish that dies leaves the last generation as it was.
 */
export async function publish(db: Database, publication: Publication): Promise<number> {
  const draft = await startDraft(db, publication);
  for await (const batch of publication.batches) {
    await insertItems(db, draft.id, batch);
    addToCells(draft.cells, batch, publication.snoozes);
  }
  await db.transaction().execute((transaction) => makeCurrent(transaction, draft, publication));
  return draft.id;
}

async function startDraft(db: Database, { collection, now }: Publication): Promise<DraftGeneration> {
  const { key } = await db
    .selectFrom("sources")
    .select("key")
    .where("id", "=", collection.sourceId)
    .executeTakeFirstOrThrow();
  await db.deleteFrom("generations").where("source_key", "=", key).where("state", "!=", "current").execute();
  const { id } = await db
    .insertInto("generations")
    .values({
      source_key: key,
      source_id: collection.sourceId,
      state: "draft",
      window_start: collection.window.start,
      window_end: collection.window.end,
      state_at: collection.stateAt,
      published_at: Math.floor(now),
      notices: JSON.stringify(collection.notices),
    })
    .returning("id")
    .executeTakeFirstOrThrow();
  return { id, sourceKey: key, cells: new Map() };
}

async function insertItems(db: Database, generationId: number, batch: RecommendationRow[]): Promise<void> {
  for (const part of batches(batch, ROWS_PER_INSERT)) {
    const rows = part.map(({ unitId, workloadId, item }) => ({
      generation_id: generationId,
      unit_id: unitId,
      workload_id: workloadId,
      verdict: JSON.stringify(verdictOf(item)),
      item: JSON.stringify(item),
    }));
    await db.insertInto("advice").values(rows).execute();
  }
}

function verdictOf({ status, current, recommended, findings }: Recommendation): RecommendationState {
  return { status, current, recommended, findings: distinct(findings.map(({ code }) => code)).sort() };
}

function addToCells(
  cells: DraftGeneration["cells"],
  batch: RecommendationRow[],
  snoozes: Publication["snoozes"],
): void {
  const shares = sharesOf(batch.map(({ unitId, item }) => ({ ...item, snooze: snoozes?.get(unitId) })));
  for (const [{ cluster, namespace, team, kind }, share] of shares) {
    const key = JSON.stringify([cluster, namespace, team, kind]);
    const cell = cells.get(key);
    cells.set(key, { cluster, namespace, team, kind, ...(cell ? sumTotals([cell, share]) : share) });
  }
}

async function makeCurrent(
  db: Database,
  draft: DraftGeneration,
  { collection, configuredKeys }: Publication,
): Promise<void> {
  const { id, sourceKey } = draft;
  const cells = [...draft.cells.values()];
  const clusters = distinct(cells.map((cell) => cell.cluster ?? ""));
  // Sources publish side by side, and this step touches the others' rows too.
  await sql`lock table generations in share row exclusive mode`.execute(db);
  const replaced = await db
    .deleteFrom("generations")
    .where("source_key", "!=", sourceKey)
    .where(configuredKeys ? sql<boolean>`source_key != all(${configuredKeys})` : sql<boolean>`clusters && ${clusters}`)
    .returning("source_key")
    .execute();
  await db
    .updateTable("generations")
    .set({ state: "superseded" })
    .where("source_key", "=", sourceKey)
    .where("state", "=", "current")
    .execute();
  await db
    .updateTable("generations")
    .set({ state: "current", clusters, containers: sumTotals(cells).containers })
    .where("id", "=", id)
    .returning("id")
    .executeTakeFirstOrThrow(() => new Error("Another process published this source at the same time."));
  await recordAdviceChanges(db, id, collection.window.end);
  const day = Math.floor(collection.window.end / DAY);
  await writeDailyTotals(db, { sourceKey, day, replaced: replaced.map((row) => row.source_key) }, cells);
}
