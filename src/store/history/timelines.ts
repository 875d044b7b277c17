import { groupBy } from "../../lib/collections.ts";
import { maxOf } from "../../lib/statistics.ts";
import { DAY, HOUR, STEP, type TimeRange } from "../../lib/time.ts";
import type { ContainerUsage } from "../../model/facts.ts";
import type { Timeline } from "../../model/timeline.ts";
import type { Database } from "../database.ts";
import { columnOf, highsOf } from "./chunk.ts";
import { decodeChunk } from "./chunk-format.ts";
import { type StoredDay, timelineOf } from "./join-days.ts";
import { type DayRow, readDays } from "./read-chunks.ts";

/** A container's usage as it came from the store. Unpacked, it takes five times the memory. */
export interface PackedUsage {
  rows: DayRow[];
  range: TimeRange;
  /** The time before `range` whose peaks count. */
  earlier: TimeRange;
}

export function dayOf(range: TimeRange): number {
  return Math.floor(range.start / DAY);
}

export function lastDayOf(range: TimeRange): number {
  return Math.ceil(range.end / DAY) - 1;
}

/** A coarse hour that is only partly in the range counts whole. */
function peakWithin(stored: StoredDay, range: TimeRange): number | null {
  const [from, to] = [Math.max(0, range.start - stored.day * DAY), range.end - stored.day * DAY];
  if (to <= from) return null;
  const chunk = decodeChunk(stored);
  return maxOf(
    columnOf(chunk, "memoryPeak").subarray(from / STEP, to / STEP),
    columnOf(chunk, "coarseMemoryPeak").subarray(Math.floor(from / HOUR), Math.ceil(to / HOUR)),
  );
}

/** Each unit's timeline over `range`, whose ends are steps, and its daily peaks from `peaksSince` up to that. */
export async function readUsage(
  db: Database,
  unitIds: readonly number[],
  range: TimeRange,
  peaksSince = range.start,
): Promise<Map<number, PackedUsage>> {
  const earlier = { start: Math.min(peaksSince, range.start), end: range.start };
  const days = { first: dayOf(earlier), last: lastDayOf(range) };
  // Whole days before the range need only their peak and highs.
  const rows = await readDays(db, unitIds, { ...days, dataFrom: dayOf(range), highsBefore: lastDayOf(earlier) + 1 });
  const byUnit = groupBy(rows, (row) => row.unitId);
  return new Map(unitIds.map((id) => [id, { rows: byUnit.get(id) ?? [], range, earlier }]));
}

function hasData(row: DayRow): row is DayRow & StoredDay {
  return row.data !== null;
}

export function unpackUsage({ rows, range, earlier }: PackedUsage): ContainerUsage {
  const days = rows.filter(hasData).filter(({ day }) => day >= dayOf(range));
  const usage: ContainerUsage = { timeline: timelineOf(days, range), earlierPeaks: [], earlierHighs: [] };
  for (const row of rows.filter(({ day }) => day * DAY < earlier.end).sort((a, b) => a.day - b.day)) {
    usage.earlierHighs.push(row.highs ?? highsOf(decodeChunk(row as StoredDay), row.day));
    const bytes = hasData(row) ? peakWithin(row, earlier) : row.memoryPeak;
    if (bytes !== null) usage.earlierPeaks.push({ at: Math.min((row.day + 1) * DAY, earlier.end), bytes });
  }
  return usage;
}

/** Every unit gets a timeline, empty if nothing is stored. The ends of `range` are steps. */
export async function readTimelines(
  db: Database,
  unitIds: readonly number[],
  range: TimeRange,
): Promise<Map<number, Timeline>> {
  const usage = await readUsage(db, unitIds, range);
  return new Map([...usage].map(([unitId, packed]) => [unitId, unpackUsage(packed).timeline]));
}
