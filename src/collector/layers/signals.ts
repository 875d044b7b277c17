import { HOUR } from "../../lib/time.ts";
import { multiplesIn } from "../../lib/time-ranges.ts";
import { CPU_SAMPLE_SECONDS } from "../../model/timeline.ts";
import type { WorkloadId } from "../../model/workload.ts";
import type { Grid, RangeSeries } from "../../prometheus/types.ts";
import { writePods } from "../../store/history/pods.ts";
import { maxAcross } from "../fold.ts";
import type { LayerName } from "../ledger.ts";
import type { Run } from "../run.ts";
import { SAMPLED_SIGNALS, type Signal } from "../signals.ts";
import { byUnit, ChunkUpdates, hoursOf, isLasting, type Layer, type Piece, seriesOf, type UnitRows } from "./piece.ts";
import { podRows, podSpans } from "./pod-sightings.ts";

/** A layer's name in the ledger. It changes with its signals, so that a new one is fetched for the stored past too. */
export function signalsLayerName(signals: readonly Signal[], seconds = HOUR): LayerName {
  return `${signals.map(({ column }) => column).join("+")}/${seconds / HOUR}h`;
}

export function hourlyLayer(signals: readonly Signal[]): Layer {
  return async (run, piece) => {
    const grid = hoursOf(piece.range);
    const updates = new ChunkUpdates(run, piece.range);
    await Promise.all(
      signals.map(async (signal) =>
        addSignal(run, piece, updates, signal, await run.reader.range(signal, piece.shard.selection, grid), grid),
      ),
    );
    return (tx) => updates.write(tx);
  };
}

export function sampledLayer(seconds: number, containersOf: (workload: WorkloadId) => string[]): Layer {
  return async (run, piece) => {
    const updates = new ChunkUpdates(run, piece.range);
    await addSampledSignals(run, piece, updates, seconds, containersOf);
    return (tx) => updates.write(tx);
  };
}

export async function addSampledSignals(
  run: Run,
  piece: Piece,
  updates: ChunkUpdates,
  seconds: number,
  containersOf: (workload: WorkloadId) => string[],
): Promise<void> {
  await Promise.all(SAMPLED_SIGNALS.map((signal) => addSamples(run, piece, updates, signal, seconds, containersOf)));
}

/** Instant queries, since a range query decodes every sample between its steps. */
async function addSamples(
  run: Run,
  piece: Piece,
  updates: ChunkUpdates,
  signal: Signal,
  seconds: number,
  containersOf?: (workload: WorkloadId) => string[],
): Promise<void> {
  for (const at of multiplesIn(piece.range, seconds)) {
    const series = (await run.reader.instant(signal, piece.shard.selection, at)).flatMap(({ labels, value }) => {
      const values = Float64Array.of(value);
      const workload = signal.isOfPod && run.directory.podOf(labels)?.workload;
      if (!workload || !containersOf) return { labels, values };
      return containersOf(workload).map((container) => ({ labels: { ...labels, container }, values }));
    });
    await addSignal(run, piece, updates, signal, series, { start: at - HOUR, end: at, step: HOUR });
  }
}

async function addSignal(
  run: Run,
  { shard }: Piece,
  updates: ChunkUpdates,
  { column }: Signal,
  series: readonly RangeSeries[],
  grid: Grid,
): Promise<void> {
  const units = byUnit(run, shard, series).filter(
    ({ workload, container }) => container !== "" && isLasting(run, workload),
  );
  await run.ids.addUnits(units);
  for (const unit of units) updates.setHours(unit, column, highestOf(unit), grid);
}

/** For the days before a first run's window, so that a month-end is seen, and a week that is quieter than they were. */
export const fetchCoarsePeaks: Layer = async (run, piece) => {
  const grid = hoursOf(piece.range);
  const signal: Signal = { column: "coarseMemoryPeak", file: "memory-peak" };
  const series = await run.reader.range(signal, piece.shard.selection, grid);
  const rows = await podRows(run, podSpans(byUnit(run, piece.shard, series), grid));
  const updates = new ChunkUpdates(run, piece.range);
  await addSignal(run, piece, updates, signal, series, grid);
  if (series.length > 0)
    await addSamples(run, piece, updates, { column: "cpuSample", file: "cpu-sample" }, CPU_SAMPLE_SECONDS);
  return (tx) => writePods(tx, rows).then(() => updates.write(tx));
};

function highestOf(unit: UnitRows<RangeSeries>): Float64Array {
  return maxAcross(seriesOf(unit).map(({ values }) => values));
}
