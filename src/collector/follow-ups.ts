import type { Policies } from "../config/policies.ts";
import { distinct, groupBy } from "../lib/collections.ts";
import { floorTo, HOUR, type TimeRange } from "../lib/time.ts";
import type { Resources } from "../model/resources.ts";
import { workloadKey } from "../model/workload.ts";
import { matcher } from "../prometheus/promql.ts";
import { readKills } from "../store/history/events.ts";
import { readExtremes } from "../store/history/timelines.ts";
import type { UnitRef } from "../store/history/units.ts";
import { fill } from "./fill.ts";
import { PEAKS_SPAN } from "./layers/hourly-peaks.ts";
import { byUnit, type Layer, seriesOf } from "./layers/piece.ts";
import type { LayerName, Ledger } from "./ledger.ts";
import type { Run } from "./run.ts";
import { shardSome } from "./shards.ts";
import { type Snapshot, type WorkloadSnapshot, workloadsByKey } from "./snapshot/types.ts";

export interface Suspects {
  nearMemoryLimit: WorkloadSnapshot[];
  throttled: WorkloadSnapshot[];
  /** Their trouble may have followed a cut. */
  killed: WorkloadSnapshot[];
}

/** The few workloads whose advice needs more than their usage. */
export async function findSuspects(
  run: Run,
  workloads: readonly WorkloadSnapshot[],
  window: TimeRange,
  policies: Policies,
): Promise<Suspects> {
  const units = workloads.flatMap((workload) =>
    workload.containers.map(({ name, resources }) => ({ workload, container: name, resources })),
  );
  await run.ids.addUnits(units);
  const extremes = await readExtremes(
    run.db,
    units.map((unit) => run.ids.unitId(unit)),
    window,
  );
  const kills = await readKills(
    run.db,
    units.map((unit) => run.ids.unitId(unit)),
    window,
  );
  const killed = distinct(units.filter((unit) => kills.has(run.ids.unitId(unit))).map(({ workload }) => workload));
  const [nearMemoryLimit, throttled] = [new Set<WorkloadSnapshot>(), new Set<WorkloadSnapshot>()];
  for (const unit of units) {
    const { memoryPeakBytes, throttledShare } = extremes.get(run.ids.unitId(unit)) ?? {};
    const { pageCacheAbove, throttledAbove } = policies.for(unit.workload, unit.container);
    const limit = unit.resources.memoryLimitBytes ?? Number.POSITIVE_INFINITY;
    if ((memoryPeakBytes ?? 0) > pageCacheAbove * limit) nearMemoryLimit.add(unit.workload);
    if ((throttledShare ?? 0) > throttledAbove) throttled.add(unit.workload);
  }
  return { nearMemoryLimit: [...nearMemoryLimit], throttled: [...throttled], killed };
}

const LIMIT_SAMPLE_STEP = 6 * HOUR;

/**
 * Workloads whose CPU limit equals the request, so that advice may lower it, and was lower within `range`: that one may
 * have throttled them. Sampling a few times a day skips most of the data.
 */
export async function findRaisedCpuLimits(
  run: Run,
  workloads: readonly WorkloadSnapshot[],
  range: TimeRange,
): Promise<WorkloadSnapshot[]> {
  const tied = new Map(
    workloads
      .filter(({ containers }) =>
        containers.every(({ resources }) => resources.cpuLimitCores === (resources.cpuRequestCores ?? 0)),
      )
      .flatMap((snapshot) => {
        const workload = run.directory.findWorkload(snapshot);
        return workload ? [[workload, snapshot] as const] : [];
      }),
  );
  const query = {
    file: "state",
    metric: "kube_pod_container_resource_limits",
    matchers: matcher("resource", "=", "cpu"),
  };
  const step = LIMIT_SAMPLE_STEP;
  const grid = { start: floorTo(range.start, step), end: floorTo(range.end, step), step };
  const raised = new Set<WorkloadSnapshot>();
  for (const shard of shardSome([...tied.keys()], run.podsPerShard)) {
    for (const unit of byUnit(run, shard, await run.reader.range(query, shard.selection, grid))) {
      const snapshot = tied.get(unit.workload) as WorkloadSnapshot;
      const limit = snapshot.containers.find(({ name }) => name === unit.container)?.resources.cpuLimitCores ?? 0;
      if (seriesOf(unit).some(({ values }) => values.some((earlier) => earlier < limit))) raised.add(snapshot);
    }
  }
  return [...raised];
}

/** Fills a layer for some workloads only, under ledger entries of their own. */
export async function followUp(
  run: Run,
  ledger: Ledger,
  { name, layer }: { name: LayerName; layer: Layer },
  workloads: readonly WorkloadSnapshot[],
  window: TimeRange,
): Promise<void> {
  const lacking = workloads.map((workload) => ({ workload, gaps: ledger.missingFor(name, workload, window) }));
  for (const alike of groupBy(lacking, ({ gaps }) => JSON.stringify(gaps)).values()) {
    const gaps = alike[0]?.gaps ?? [];
    for (const gap of gaps) await run.directory.load(withLead(gap));
    const withPods = alike.flatMap(({ workload }) => run.directory.findWorkload(workload) ?? []);
    const scopes = alike.map(({ workload }) => workloadKey(workload));
    await fill(run, {
      layer,
      gaps,
      span: PEAKS_SPAN,
      shards: shardSome(withPods, run.podsPerShard),
      record: (tx, stored) => ledger.record(tx, name, scopes, stored),
    });
  }
}

/** Hourly series reach back before their range, and a pod's samples can outlast its listing. */
export function withLead({ start, end }: TimeRange): TimeRange {
  return { start: start - 2 * HOUR, end };
}

export function currentResources(snapshots: readonly Snapshot[]): (unit: UnitRef) => Resources | undefined {
  const byKey = workloadsByKey(snapshots);
  return ({ workload, container }) =>
    byKey.get(workloadKey(workload))?.containers.find(({ name }) => name === container)?.resources;
}
