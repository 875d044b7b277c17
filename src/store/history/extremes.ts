import { sql } from "kysely";
import type { TimeRange } from "../../lib/time.ts";
import type { Database } from "../database.ts";
import { isAnyOf } from "./rows.ts";
import { dayOf, lastDayOf } from "./timelines.ts";

/** Of the window, unless a name says otherwise. */
export interface UnitExtremes {
  memoryPeakBytes: number | null;
  /** The share of periods throttled in the worst hour. */
  throttledShare: number | null;
  historyPeakBytes: number | null;
  /** In the worst hour. */
  historyRestarts: number | null;
}

export const NO_EXTREMES: UnitExtremes = {
  memoryPeakBytes: null,
  throttledShare: null,
  historyPeakBytes: null,
  historyRestarts: null,
};

/** Over the whole days that each range touches, without decoding any. The two end together. */
export async function readExtremes(
  db: Database,
  unitIds: readonly number[],
  { window, history }: Record<"window" | "history", TimeRange>,
): Promise<Map<number, UnitExtremes>> {
  const { rows } = await sql<UnitExtremes & { id: number }>`
    select unit_id as id,
      max(memory_peak) filter (where day >= ${dayOf(window)}) as "memoryPeakBytes",
      max(throttled_share) filter (where day >= ${dayOf(window)}) as "throttledShare",
      max(memory_peak) filter (where day >= ${dayOf(history)}) as "historyPeakBytes",
      max((highs ->> 'restarts')::float8) filter (where day >= ${dayOf(history)}) as "historyRestarts"
    from chunks
    where ${isAnyOf("unit_id", unitIds)} and day between ${Math.min(dayOf(window), dayOf(history))} and ${lastDayOf(window)}
    group by unit_id`.execute(db);
  return new Map(rows.map((row) => [row.id, row]));
}
