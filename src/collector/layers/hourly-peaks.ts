import { DAY, type TimeRange } from "../../lib/time.ts";
import type { HourColumn } from "../../model/timeline.ts";
import type { RangeSeries } from "../../prometheus/types.ts";
import { writePods } from "../../store/history/pods.ts";
import { maxAcross } from "../fold.ts";
import { ONE_OFF_KINDS } from "../owners.ts";
import type { Run } from "../run.ts";
import { byUnit, ChunkUpdates, hoursOf, type Layer, seriesOf, type UnitRows, type Write } from "./piece.ts";
import { podRows, podSpans } from "./pod-sightings.ts";

/** Hourly points are few, so a query can cover more than a day. */
export const PEAKS_SPAN = 4 * DAY;

/** For the days before a first run's window, so that the memory limit sees a month-end. */
export const fetchCoarsePeaks: Layer = async (run, { shard, range }) => {
  const grid = hoursOf(range);
  const units = byUnit(run, shard, await run.reader.range({ file: "memory-peak" }, shard.selection, grid));
  const rows = await podRows(run, podSpans(units, grid));
  const lasting = units.filter(({ workload }) => !ONE_OFF_KINDS.includes(workload.kind) || run.running.has(workload));
  const write = await peaksOf(run, range, lasting, "coarseMemoryPeak");
  return (tx) => writePods(tx, rows).then(() => write(tx));
};

/** For containers near their memory limit, to tell page cache from need. */
export const fetchRssPeaks: Layer = async (run, { shard, range }) => {
  const units = byUnit(run, shard, await run.reader.range({ file: "rss-peak" }, shard.selection, hoursOf(range)));
  return peaksOf(run, range, units, "rssPeak");
};

async function peaksOf(
  run: Run,
  range: TimeRange,
  units: readonly UnitRows<RangeSeries>[],
  column: HourColumn,
): Promise<Write> {
  await run.ids.addUnits(units);
  const updates = new ChunkUpdates(run, range);
  for (const unit of units) updates.setHours(unit, column, maxAcross(seriesOf(unit).map(({ values }) => values)));
  return (tx) => updates.write(tx);
}
