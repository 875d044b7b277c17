import { groupBy } from "../../lib/collections.ts";
import { HOUR } from "../../lib/time.ts";
import type { SpecChange } from "../../model/facts.ts";
import { NO_RESOURCES, type ResourceField, type Resources, sameResources } from "../../model/resources.ts";
import { matcher } from "../../prometheus/promql.ts";
import type { Grid, RangeSeries } from "../../prometheus/types.ts";
import { type EvictionRow, writeEvictions, writeSpecs } from "../../store/history/events.ts";
import type { UnitRef } from "../../store/history/units.ts";
import { CONTAINER_FAMILIES, RESOURCE_METRICS } from "../container-metrics.ts";
import { maxAcross, sumAcross } from "../fold.ts";
import { ONE_OFF_KINDS } from "../owners.ts";
import type { Run } from "../run.ts";
import { byUnit, ChunkUpdates, hoursOf, type Layer, type Piece, spanOf, type UnitRows } from "./piece.ts";

type ChangeSignal = ResourceField | "restarts";

interface SignalSeries extends RangeSeries {
  signal: ChangeSignal;
}

/** One container of one pod, by the hour. Index 0 is the hour before the piece. */
type PodHours = Map<ChangeSignal, Float64Array>;

/** Restarts, changes of resources and evictions. `currentOf` settles which of two equally old pods is the newer. */
export function changesLayer(currentOf: (unit: UnitRef) => Resources | undefined): Layer {
  return async (run, piece) => {
    const hours = hoursOf(piece.range);
    const grid = { ...hours, start: hours.start - HOUR };
    const [series, evictions] = await Promise.all([fetchSignals(run, piece, grid), fetchEvictions(run, piece)]);
    const units = byUnit(run, piece.shard, series).filter(
      ({ workload }) => !ONE_OFF_KINDS.includes(workload.kind) || run.running.has(workload),
    );
    await run.ids.addUnits(units);
    const reported = hoursReported(series);

    const updates = new ChunkUpdates(run, piece.range);
    const specs = units.flatMap((unit) => {
      const pods = podHoursOf(unit);
      const restarts = pods
        .flatMap((pod) => pod.get("restarts") ?? [])
        .map((counts) => restartsPerHour(counts, reported));
      if (restarts.length > 0) updates.setHours(unit, "restarts", sumAcross(restarts));
      return specsOf(pods, grid, currentOf(unit)).map((spec) => ({ ...spec, unitId: run.ids.unitId(unit) }));
    });
    return async (tx) => {
      await updates.write(tx);
      await writeSpecs(tx, specs);
      await writeEvictions(tx, evictions);
    };
  };
}

async function fetchSignals(run: Run, { shard }: Piece, grid: Grid): Promise<SignalSeries[]> {
  const restarts = CONTAINER_FAMILIES.map((family) => ({
    metric: `${family}_status_restarts_total`,
    fieldOf: (): ChangeSignal => "restarts",
  }));
  const replies = [...RESOURCE_METRICS, ...restarts].map(async (query) => {
    const found = await run.reader.range({ ...query, file: "state-last" }, shard.selection, grid);
    return found.map((series) => ({ ...series, signal: query.fieldOf(series.labels) }));
  });
  return (await Promise.all(replies)).flat();
}

async function fetchEvictions(run: Run, { shard, range }: Piece): Promise<EvictionRow[]> {
  const query = {
    file: "state-was-true",
    metric: "kube_pod_status_reason",
    matchers: matcher("reason", "=", "Evicted"),
  };
  const grid = hoursOf(range);
  const evicted = (await run.reader.range(query, shard.selection, grid)).flatMap(({ labels, values }) => {
    const [pod, span] = [run.directory.podOf(labels), spanOf(values, grid)];
    return pod && span && shard.workloads.has(pod.workload) ? [{ ...pod, at: span.start }] : [];
  });
  await run.ids.addWorkloads(evicted.map(({ workload }) => workload));
  return evicted.map(({ workload, pod, at }) => ({ workloadId: run.ids.workloadId(workload), pod, at }));
}

function hoursReported(series: readonly RangeSeries[]): (hour: number) => boolean {
  const known: boolean[] = [];
  return (hour) => {
    known[hour] ??= series.some(({ values }) => !Number.isNaN(values[hour]));
    return known[hour];
  };
}

function podHoursOf(unit: UnitRows<SignalSeries>): PodHours[] {
  const pods = [...unit.pods.values()].flatMap((series) => [...groupBy(series, ({ labels }) => labels.uid).values()]);
  return pods.map((series) => {
    const bySignal = [...groupBy(series, ({ signal }) => signal)];
    return new Map(bySignal.map(([signal, copies]) => [signal, maxAcross(copies.map(({ values }) => values))]));
  });
}

function restartsPerHour(counts: Float64Array, reported: (hour: number) => boolean): Float64Array {
  return counts.subarray(1).map((count, before) => {
    const previous = counts[before] as number;
    if (!Number.isNaN(previous)) return Math.max(0, count - previous);
    // A pod's first count is all its own only if it is new, and not merely seen again after a gap.
    return reported(before) ? count : count * 0;
  });
}

/** The newest pod's resources at the first hour, and at each hour in which they differ from the hour before. */
function specsOf(pods: readonly PodHours[], grid: Grid, current: Resources | undefined): SpecChange[] {
  const listed = pods.map((pod) => ({ pod, span: spanOf(maxAcross([...pod.values()]), grid) }));
  const specs: SpecChange[] = [];
  for (let hour = 1, at = grid.start + 2 * HOUR; at <= grid.end; hour++, at += HOUR) {
    const present = listed.flatMap(({ pod, span }) => {
      const resources = span && span.start <= at && at <= span.end ? resourcesAt(pod, hour) : undefined;
      return span && resources ? [{ resources, since: span.start }] : [];
    });
    const newest = present.reduce((latest, { since }) => Math.max(latest, since), 0);
    const candidates = present.filter(({ since }) => since === newest).map(({ resources }) => resources);
    const chosen = candidates.find((resources) => current && sameResources(resources, current)) ?? candidates[0];
    const previous = specs.at(-1)?.resources;
    if (chosen && !(previous && sameResources(previous, chosen))) specs.push({ at, resources: chosen });
  }
  return specs;
}

function resourcesAt(pod: PodHours, hour: number): Resources | undefined {
  const reported = [...pod].filter(([, values]) => !Number.isNaN(values[hour]));
  if (reported.length === 0) return undefined;
  const resources = { ...NO_RESOURCES };
  for (const [signal, values] of reported) if (signal !== "restarts") resources[signal] = values[hour] as number;
  return resources;
}
