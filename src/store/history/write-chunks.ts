import { sql } from "kysely";
import { batches } from "../../lib/collections.ts";
import { maxOf } from "../../lib/statistics.ts";
import type { Database } from "../database.ts";
import { type Chunk, columnOf, highsOf, overlay } from "./chunk.ts";
import { CHUNK_VERSION, decodeChunk, encodeChunk, type StoredChunk } from "./chunk-format.ts";
import { readDays } from "./read-chunks.ts";
import { given } from "./rows.ts";

const CHUNKS_PER_STATEMENT = 250;

function worstThrottling(chunk: Chunk): number | null {
  const total = columnOf(chunk, "totalPeriods");
  return maxOf(columnOf(chunk, "throttledPeriods").map((held, hour) => held / (total[hour] || Number.NaN)));
}

/** Lays each update over the unit's stored day. Call it within `writeHistory`. */
export async function writeChunks(tx: Database, day: number, updates: ReadonlyMap<number, Chunk>): Promise<void> {
  for (const batch of batches(updates, CHUNKS_PER_STATEMENT)) {
    const unitIds = batch.map(([unitId]) => unitId);
    const storedRows = await readDays(tx, unitIds, { first: day, last: day, dataFrom: day, highsBefore: day });
    const stored = new Map(storedRows.map((row) => [row.unitId, row as StoredChunk]));

    // The encoded chunks travel as one binary parameter, and each row names its slice.
    const encoded: Buffer[] = [];
    let offset = 0;
    const rows = batch.map(([unitId, update]) => {
      const before = stored.get(unitId);
      const chunk = before ? overlay(decodeChunk(before), update) : update;
      const data = encodeChunk(chunk);
      encoded.push(data);
      offset += data.length;
      const peak = maxOf(columnOf(chunk, "memoryPeak"), columnOf(chunk, "coarseMemoryPeak"));
      return {
        unitId,
        peak,
        throttled: worstThrottling(chunk),
        highs: highsOf(chunk, day),
        start: offset - data.length + 1,
        size: data.length,
      };
    });
    await sql`
      insert into chunks (unit_id, day, version, memory_peak, throttled_share, highs, data)
      select "unitId", ${day}::integer, ${CHUNK_VERSION}::smallint, peak, throttled, highs,
        substring(${Buffer.concat(encoded)}::bytea from start for size)
      from ${given(rows, { unitId: "integer", peak: "float8", throttled: "float8", highs: "jsonb", start: "integer", size: "integer" })}
      on conflict (unit_id, day) do update set version = excluded.version, memory_peak = excluded.memory_peak,
        throttled_share = excluded.throttled_share, highs = excluded.highs, data = excluded.data`.execute(tx);
  }
}
