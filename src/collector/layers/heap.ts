import { createHash } from "node:crypto";
import { getOrAdd } from "../../lib/collections.ts";
import { IMPOSSIBLE } from "../../model/quantity.ts";
import type { Recognition } from "../../model/recognition.ts";
import { RUNTIME_TRAITS, seriesAmong } from "../../model/runtimes.ts";
import type { HourColumn } from "../../model/timeline.ts";
import { isBatch, workloadKey } from "../../model/workload.ts";
import type { RangeSeries } from "../../prometheus/types.ts";
import type { DirectoryPod, DirectoryWorkload } from "../directory.ts";
import { maxAcross } from "../fold.ts";
import { HEAP_READINGS, type HeapReading, heapQuery } from "../heap-queries.ts";
import type { LayerName } from "../ledger.ts";
import type { WorkloadSnapshot } from "../snapshot/types.ts";
import { byUnit, ChunkUpdates, hoursOf, type Layer } from "./piece.ts";

/** A container whose own series show its heap. */
export interface HeapSource {
  workload: WorkloadSnapshot;
  container: string;
  recognition: Recognition;
}

/** Most clusters are full of Go, whose heap matters only under a soft limit. A job's may have ended before it was asked. */
export function isWorthReading({ workload, recognition: { runtime, own, sightings } }: HeapSource): boolean {
  if (RUNTIME_TRAITS[runtime].defaultShare !== null) return own.metrics.some((metric) => metric !== "");
  const mayHaveEnded = isBatch(workload.kind) || workload.replicas === 0;
  return (
    seriesAmong(runtime, "ceiling", own.metrics).length > 0 &&
    (mayHaveEnded || sightings.some(({ ceilingBytes }) => ceilingBytes))
  );
}

/** It changes with the series, so that a new one is fetched for the stored past too. `place` is the container's in its pod. */
export function heapLayerName({ recognition: { own } }: HeapSource, place: number): LayerName {
  return `heap-${place}-${createHash("sha256").update(own.metrics.join()).digest("hex").slice(0, 8)}/1h`;
}

type Readings = Partial<Record<HeapReading | "memory", Float64Array>>;

/** For sources with the same metrics, and at most one in a workload. */
export function heapLayer(sources: readonly HeapSource[]): Layer {
  const { runtime, own } = (sources[0] as HeapSource).recognition;
  const byWorkload = new Map(sources.map((source) => [workloadKey(source.workload), source]));
  const sourceOf = (workload: DirectoryWorkload): HeapSource => byWorkload.get(workloadKey(workload)) as HeapSource;

  return async (run, { shard, range }) => {
    const grid = hoursOf(range);
    const workloads = new Map<DirectoryWorkload, Map<DirectoryPod, Readings>>();
    const add = (name: keyof Readings, rows: RangeSeries[]): void => {
      for (const { workload, container, pods } of byUnit(run, shard, rows)) {
        const source = sourceOf(workload);
        const labels = name === "memory" ? [source.container] : source.recognition.own.containerLabels;
        if (!labels.includes(container)) continue;
        for (const [pod, series] of pods) {
          const readings = getOrAdd(
            getOrAdd(workloads, workload, () => new Map()),
            pod,
            (): Readings => ({}),
          );
          const values = maxAcross(series.map((each) => each.values)).map((value) =>
            value > IMPOSSIBLE.memory ? Number.NaN : value,
          );
          readings[name] = firstOf(readings[name], values);
        }
      }
    };
    const wanted = (Object.keys(HEAP_READINGS) as HeapReading[]).flatMap((name) =>
      seriesAmong(runtime, HEAP_READINGS[name][0], own.metrics).map((series) => ({ name, series })),
    );
    const replies = await Promise.all(
      wanted.map(({ name, series }) => run.reader.range(heapQuery(series, name), shard.selection, grid)),
    );
    for (const [i, { name }] of wanted.entries()) add(name, replies[i] ?? []);
    if (workloads.size > 0) add("memory", await run.reader.range({ file: "memory-peak" }, shard.selection, grid));

    const updates = new ChunkUpdates(run, range);
    for (const [workload, pods] of workloads) {
      const unit = { workload, container: sourceOf(workload).container };
      const folded = [...pods.values()].map(columnsOf);
      for (const column of Object.keys(folded[0] ?? {}) as HourColumn[]) {
        const values = folded.map((columns) => columns[column]).filter((each) => each !== undefined);
        if (values.length > 0) updates.setHours(unit, column, maxAcross(values), grid);
      }
    }
    return (tx) => updates.write(tx);
  };
}

/** One pod's hours. What is outside the heap is taken here, since folding replicas would hide it. */
function columnsOf({
  live,
  floor,
  used,
  size,
  ceiling,
  gcShare,
  memory,
}: Readings): Partial<Record<HourColumn, Float64Array>> {
  const heap = firstOf(size, used, live);
  const heapOutside = heap && memory?.map((bytes, i) => Math.max(0, bytes - (heap[i] as number)));
  return {
    heapLive: firstOf(live, floor),
    heapFloor: floor,
    heapUsed: firstOf(used, size),
    heapCeiling: ceiling,
    heapOutside,
    memoryWithHeap: heapOutside && memory?.map((bytes, i) => (Number.isNaN(heapOutside[i]) ? Number.NaN : bytes)),
    gcShare,
  };
}

/** For each hour, the first value that there is. */
function firstOf(...columns: (Float64Array | undefined)[]): Float64Array | undefined {
  const given = columns.filter((column) => column !== undefined);
  return given[0]?.map((_, i) => given.find((column) => !Number.isNaN(column[i]))?.[i] ?? Number.NaN);
}
