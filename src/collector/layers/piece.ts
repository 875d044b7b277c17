import { getOrAdd } from "../../lib/collections.ts";
import { DAY, floorTo, HOUR, STEP, type TimeRange } from "../../lib/time.ts";
import { type HourColumn, STEP_COLUMNS, type StepColumn } from "../../model/timeline.ts";
import type { Grid, Labels } from "../../prometheus/types.ts";
import type { Database } from "../../store/database.ts";
import { type Chunk, writableColumn } from "../../store/history/chunk.ts";
import { dayOf } from "../../store/history/timelines.ts";
import type { UnitRef } from "../../store/history/units.ts";
import { writeChunks } from "../../store/history/write-chunks.ts";
import type { DirectoryPod, DirectoryWorkload } from "../directory.ts";
import { ONE_OFF_KINDS } from "../owners.ts";
import { ownLabel } from "../reader.ts";
import type { Run } from "../run.ts";
import type { Shard } from "../shards.ts";

/** One shard over one UTC day, or several for hourly series: what is fetched, folded and stored at once. */
export interface Piece {
  shard: Shard;
  range: TimeRange;
}

export type Write = (tx: Database) => Promise<void>;

/** Fetches and folds a piece, and leaves the writing to the caller's transaction. */
export type Layer = (run: Run, piece: Piece) => Promise<Write>;

/** The clock hours that end within the range. */
export function hoursOf({ start, end }: TimeRange): Grid {
  return { start: floorTo(start, HOUR), end: floorTo(end, HOUR), step: HOUR };
}

/** The times of a series' first and last values. */
export function spanOf(values: Float64Array, grid: Grid): TimeRange | undefined {
  let first = 0;
  let last = values.length - 1;
  while (first <= last && Number.isNaN(values[first])) first++;
  if (first > last) return undefined;
  while (Number.isNaN(values[last])) last--;
  return { start: grid.start + (first + 1) * grid.step, end: grid.start + (last + 1) * grid.step };
}

export interface UnitRows<Row> extends UnitRef {
  workload: DirectoryWorkload;
  pods: Map<DirectoryPod, Row[]>;
}

/** Sorts a reply into the shard's units and their pods. Rows of any other pod are dropped. */
export function byUnit<Row extends { labels: Labels }>(run: Run, shard: Shard, rows: readonly Row[]): UnitRows<Row>[] {
  const workloads = new Map<DirectoryWorkload, Map<string, UnitRows<Row>>>();
  for (const row of rows) {
    const pod = run.directory.podOf(row.labels);
    if (!pod || !shard.workloads.has(pod.workload)) continue;
    const [workload, container] = [pod.workload, ownLabel(row.labels, "container")];
    const units = getOrAdd(workloads, workload, () => new Map());
    const unit = getOrAdd(units, container, () => ({ workload, container, pods: new Map() }));
    getOrAdd(unit.pods, pod, () => []).push(row);
  }
  return [...workloads.values()].flatMap((units) => [...units.values()]);
}

export function seriesOf<Row>(unit: UnitRows<Row>): Row[] {
  return [...unit.pods.values()].flat();
}

/** The columns that a piece adds to the chunks of its days. */
export class ChunkUpdates {
  readonly #run: Run;
  readonly #range: TimeRange;
  readonly #days = new Map<number, Map<number, Chunk>>();

  constructor(run: Run, range: TimeRange) {
    this.#run = run;
    this.#range = range;
  }

  /** The part of each step column that a range within one day covers, to be written into. */
  stepsOf(unit: UnitRef, { start, end }: TimeRange): Record<StepColumn, Float32Array> {
    const chunk = this.#chunkOf(unit, dayOf({ start, end }));
    const first = (start % DAY) / STEP;
    const columns = STEP_COLUMNS.map((name) => [
      name,
      writableColumn(chunk, name).subarray(first, first + (end - start) / STEP),
    ]);
    return Object.fromEntries(columns);
  }

  /** `values` are those of `grid`, whose times are whole hours. */
  setHours(unit: UnitRef, column: HourColumn, values: Float64Array, grid = hoursOf(this.#range)): void {
    let [day, hours] = [-1, new Float32Array(0) as Float32Array];
    values.forEach((value, i) => {
      if (Number.isNaN(value)) return;
      const start = grid.start + (i + 1) * grid.step - HOUR;
      if (day !== Math.floor(start / DAY)) {
        day = Math.floor(start / DAY);
        hours = writableColumn(this.#chunkOf(unit, day), column);
      }
      hours[(start % DAY) / HOUR] = value;
    });
  }

  async write(tx: Database): Promise<void> {
    for (const [day, chunks] of this.#days) await writeChunks(tx, day, chunks);
  }

  #chunkOf(unit: UnitRef, day: number): Chunk {
    return getOrAdd(
      getOrAdd(this.#days, day, () => new Map()),
      this.#run.ids.unitId(unit),
      () => new Map(),
    );
  }
}

/** Hourly points are few, so a piece of them can cover more than a day. */
export const HOURLY_SPAN = 4 * DAY;

/** A bare pod or one-off Job that has finished can never be advised. */
export function isLasting(run: Run, workload: DirectoryWorkload): boolean {
  return !ONE_OFF_KINDS.includes(workload.kind) || run.running.has(workload);
}
