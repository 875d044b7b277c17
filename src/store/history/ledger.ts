import { sql } from "kysely";
import { groupBy } from "../../lib/collections.ts";
import type { TimeRange } from "../../lib/time.ts";
import { mergeRanges } from "../../lib/time-ranges.ts";
import type { Database } from "../database.ts";
import { given } from "./rows.ts";

/** The covered ranges of one layer, by scope: "" for everything, a namespace, or a workload's key. */
export type Coverage = ReadonlyMap<string, TimeRange[]>;

/** By layer. */
export async function readCoverage(db: Database, sourceId: number): Promise<Map<string, Coverage>> {
  const rows = await db
    .selectFrom("ledger")
    .select(["layer", "scope", "start_at as start", "end_at as end"])
    .where("source_id", "=", sourceId)
    .execute();
  return new Map(
    [...groupBy(rows, (row) => row.layer)].map(([layer, own]) => [layer, groupBy(own, (row) => row.scope)]),
  );
}

/** Call it in the transaction that writes the data. */
export async function recordCoverage(
  tx: Database,
  sourceId: number,
  layer: string,
  scopes: readonly string[],
  range: TimeRange,
): Promise<void> {
  const removed = await tx
    .deleteFrom("ledger")
    .where("source_id", "=", sourceId)
    .where("layer", "=", layer)
    .where(sql<boolean>`scope = any(${scopes}::text[])`)
    .returning(["scope", "start_at as start", "end_at as end"])
    .execute();
  const before = groupBy(removed, (row) => row.scope);
  const rows = scopes.flatMap((scope) =>
    mergeRanges([...(before.get(scope) ?? []), range]).map(({ start, end }) => ({ scope, start, end })),
  );
  await sql`
    insert into ledger (source_id, layer, scope, start_at, end_at)
    select ${sourceId}::integer, ${layer}::text, given.*
    from ${given(rows, { scope: "text", start: "bigint", end: "bigint" })}`.execute(tx);
}
