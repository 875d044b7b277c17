import { sql } from "kysely";
import type { Database } from "../database.ts";

export interface SourceRow {
  id: number;
  witness: unknown;
  /** The end of the window that `serve` collected last. */
  collectedUntil: number | null;
}

const WRITE_LOCK_CLASS = 7301;

/** Runs `work` in a transaction, one at a time for each source, since merging reads before it writes. */
export function writeHistory<T>(db: Database, sourceId: number, work: (tx: Database) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (tx) => {
    await sql`select pg_advisory_xact_lock(${WRITE_LOCK_CLASS}::integer, ${sourceId}::integer)`.execute(tx);
    return work(tx);
  });
}

/** Each cluster that has been behind this name or URL, the one served last first. */
export function findSources(db: Database, key: string): Promise<SourceRow[]> {
  return db
    .selectFrom("sources")
    .select(["id", "witness", "collected_until as collectedUntil"])
    .where("key", "=", key)
    .orderBy("collected_until", (order) => order.desc().nullsLast())
    .orderBy("id", "desc")
    .execute();
}

/** The names of the clusters that have been stored from this name or URL, the one stored first last. */
export async function findClusters(db: Database, key: string): Promise<string[]> {
  const rows = await db
    .selectFrom("workloads")
    .innerJoin("sources", "sources.id", "workloads.source_id")
    .select("workloads.cluster")
    .where("sources.key", "=", key)
    .groupBy("workloads.cluster")
    .orderBy(({ fn }) => fn.min("workloads.id"), "desc")
    .execute();
  return rows.map(({ cluster }) => cluster);
}

/** Adds nothing if another process has added one since `knownCount` were read. */
export function addSource(
  db: Database,
  key: string,
  witness: unknown,
  knownCount: number,
): Promise<number | undefined> {
  return writeHistory(db, 0, async (tx) => {
    if ((await findSources(tx, key)).length > knownCount) return undefined;
    const values = { key, witness: JSON.stringify(witness) };
    return (await tx.insertInto("sources").values(values).returning("id").executeTakeFirstOrThrow()).id;
  });
}

export async function setWitness(db: Database, sourceId: number, witness: unknown): Promise<void> {
  await db.updateTable("sources").set("witness", JSON.stringify(witness)).where("id", "=", sourceId).execute();
}

export async function setCollectedUntil(db: Database, sourceId: number, at: number): Promise<void> {
  await db.updateTable("sources").set("collected_until", at).where("id", "=", sourceId).execute();
}
