import type { HourColumn } from "../../analyzer/input.ts";
import type { RangeSeries } from "../../prometheus/types.ts";
import { writePods } from "../../store/history/pods.ts";
import type { TimeRange } from "../../time.ts";
import { maxAcross } from "../fold.ts";
import { ONE_OFF_KINDS } from "../owners.ts";
import type { Run } from "../run.ts";
import { byUnit, ChunkUpdates, hoursOf, type Layer, seriesOf, type UnitRows } from "./piece.ts";
import { podRows, podSpans } from "./pod-sightings.ts";

/** For the days before a first run's window, so that the memory limit sees a month-end. */
export const fetchCoarsePeaks: Layer = async (run, { shard, range }) => {
  const grid = hoursOf(range);
  const units = byUnit(run, shard, await run.reader.range({ file: "memory-peak" }, shard.selection, grid));
  const rows = await podRows(run, podSpans(units, grid));
  const lasting = units.filter(({ workload }) => !ONE_OFF_KINDS.includes(workload.kind) || run.running.has(workload));
  const updates = await peaksOf(run, range, lasting, "coarseMemoryPeak");
  return (tx) => writePods(tx, rows).then(() => updates.write(tx));
};

/** For containers near their memory limit, to tell page cache from need. */
export const fetchRssPeaks: Layer = async (run, { shard, range }) => {
  const units = byUnit(run, shard, await run.reader.range({ file: "rss-peak" }, shard.selection, hoursOf(range)));
  const updates = await peaksOf(run, range, units, "rssPeak");
  return (tx) => updates.write(tx);
};

async function peaksOf(
  run: Run,
  range: TimeRange,
  units: readonly UnitRows<RangeSeries>[],
  column: HourColumn,
): Promise<ChunkUpdates> {
  await run.ids.addUnits(units);
  const updates = new ChunkUpdates(run, range);
  for (const unit of units) updates.setHours(unit, column, maxAcross(seriesOf(unit).map(({ values }) => values)));
  return updates;
}
