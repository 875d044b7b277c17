import { sql } from "kysely";
import { maxOf } from "../../lib/statistics.ts";
import { ceilTo, DAY, floorTo, HOUR, STEP, type TimeRange } from "../../lib/time.ts";
import type { ContainerHistory } from "../../model/facts.ts";
import { HOUR_COLUMNS, STEP_COLUMNS, type Timeline } from "../../model/timeline.ts";
import type { Database } from "../database.ts";
import { type Chunk, columnOf, decodeChunk, highsOf } from "./chunk.ts";
import { isAnyOf } from "./rows.ts";

export type StoredUsage = Pick<ContainerHistory, "timeline" | "earlierPeaks" | "earlierHighs">;

export function dayOf(range: TimeRange): number {
  return Math.floor(range.start / DAY);
}

function lastDayOf(range: TimeRange): number {
  return Math.ceil(range.end / DAY) - 1;
}

function emptyColumns<Name extends string>(names: readonly Name[], length: number): Record<Name, Float32Array> {
  const all = new Float32Array(names.length * length).fill(Number.NaN);
  const columns = names.map((name, i) => [name, all.subarray(i * length, (i + 1) * length)]);
  return Object.fromEntries(columns) as Record<Name, Float32Array>;
}

function emptyTimeline({ start, end }: TimeRange): Timeline {
  const hoursStart = ceilTo(start, HOUR);
  const steps = emptyColumns(STEP_COLUMNS, (end - start) / STEP);
  const hours = emptyColumns(HOUR_COLUMNS, Math.max(0, (floorTo(end, HOUR) - hoursStart) / HOUR));
  return { start, end, steps, hoursStart, hours };
}

/** Copies the part of `source` that falls within `target`, where `source[0]` belongs at `target[offset]`. */
function copyOverlap(source: Float32Array, target: Float32Array, offset: number): void {
  const [from, to] = [Math.max(0, -offset), Math.min(source.length, target.length - offset)];
  if (to > from) target.set(source.subarray(from, to), offset + from);
}

function fill(timeline: Timeline, day: number, chunk: Chunk): void {
  for (const column of STEP_COLUMNS) {
    copyOverlap(columnOf(chunk, column), timeline.steps[column], (day * DAY - timeline.start) / STEP);
  }
  for (const column of HOUR_COLUMNS) {
    copyOverlap(columnOf(chunk, column), timeline.hours[column], (day * DAY - timeline.hoursStart) / HOUR);
  }
}

/** A coarse hour that is only partly in the range counts whole. */
function peakWithin(chunk: Chunk, day: number, range: TimeRange): number | null {
  const [from, to] = [Math.max(0, range.start - day * DAY), range.end - day * DAY];
  if (to <= from) return null;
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
  peaksSince: number,
): Promise<Map<number, StoredUsage>> {
  const earlier = { start: Math.min(peaksSince, range.start), end: range.start };
  const rows = await db
    .selectFrom("chunks")
    .select(["unit_id", "day", "version", "memory_peak", "highs"])
    // Whole days before the range need only their peak and highs. Version 0.1 stored no highs.
    .select(
      sql<Buffer | null>`case when day = ${dayOf(earlier)} or day >= ${dayOf(range)} or highs is null then data end`.as(
        "data",
      ),
    )
    .where(isAnyOf("unit_id", unitIds))
    .where("day", ">=", dayOf(earlier))
    .where("day", "<=", lastDayOf(range))
    .execute();
  const usage = new Map<number, StoredUsage>(
    unitIds.map((id) => [id, { timeline: emptyTimeline(range), earlierPeaks: [], earlierHighs: [] }]),
  );
  for (const { unit_id, day, version, memory_peak, highs, data } of rows.sort((a, b) => a.day - b.day)) {
    const { timeline, earlierPeaks, earlierHighs } = usage.get(unit_id) as StoredUsage;
    const chunk = data && decodeChunk(version, data);
    if (chunk) fill(timeline, day, chunk);
    if (day * DAY < earlier.end) earlierHighs.push(highs ?? highsOf(chunk as Chunk, day));
    const bytes = chunk ? peakWithin(chunk, day, earlier) : memory_peak;
    if (bytes !== null) earlierPeaks.push({ at: Math.min((day + 1) * DAY, earlier.end), bytes });
  }
  return usage;
}

/** Every unit gets a timeline, empty if nothing is stored. The ends of `range` are steps. */
export async function readTimelines(
  db: Database,
  unitIds: readonly number[],
  range: TimeRange,
): Promise<Map<number, Timeline>> {
  const usage = await readUsage(db, unitIds, range, range.start);
  return new Map([...usage].map(([unitId, { timeline }]) => [unitId, timeline]));
}

export interface UnitExtremes {
  memoryPeakBytes: number | null;
  /** The share of periods throttled in the worst hour. */
  throttledShare: number | null;
  /** In the worst hour. */
  restarts: number | null;
}

/** Over the whole days that `range` touches, without decoding any. A unit with no chunk there is left out. */
export async function readExtremes(
  db: Database,
  unitIds: readonly number[],
  range: TimeRange,
): Promise<Map<number, UnitExtremes>> {
  const rows = await db
    .selectFrom("chunks")
    .select(({ fn }) => [
      "unit_id",
      fn.max<number | null>("memory_peak").as("memoryPeakBytes"),
      fn.max<number | null>("throttled_share").as("throttledShare"),
      sql<number | null>`max((highs ->> 'restarts')::float8)`.as("restarts"),
    ])
    .where(isAnyOf("unit_id", unitIds))
    .where("day", ">=", dayOf(range))
    .where("day", "<=", lastDayOf(range))
    .groupBy("unit_id")
    .execute();
  return new Map(rows.map((row) => [row.unit_id, row]));
}
