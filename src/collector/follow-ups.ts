import type { Policies } from "../config/policies.ts";
import { batches, distinct, flatMapWithLookahead, groupBy } from "../lib/collections.ts";
import { DAY, floorTo, HOUR, type TimeRange } from "../lib/time.ts";
import { recognise } from "../model/recognition.ts";
import { sizeOf } from "../model/resources.ts";
import { workloadKey } from "../model/workload.ts";
import { matcher } from "../prometheus/promql.ts";
import { readEvictions, readKills } from "../store/history/events.ts";
import { NO_EXTREMES, readExtremes } from "../store/history/extremes.ts";
import { fill } from "./fill.ts";
import { MOST_SELECTORS } from "./heap-queries.ts";
import { changesLayer } from "./layers/changes.ts";
import { heapLayer, heapLayerName, isWorthReading } from "./layers/heap.ts";
import { byUnit, HOURLY_SPAN, type Layer, seriesOf } from "./layers/piece.ts";
import { hourlyLayer, signalsLayerName } from "./layers/signals.ts";
import type { LayerName, Ledger } from "./ledger.ts";
import type { Run } from "./run.ts";
import { shardSome } from "./shards.ts";
import { type ContainerSummary, HOURLY_SIGNALS } from "./signals.ts";
import { mayLowerCpuLimit } from "./snapshot/startup.ts";
import type { WorkloadSnapshot } from "./snapshot/types.ts";

interface FollowUpInput {
  run: Run;
  ledger: Ledger;
  policies: Policies;
  workloads: readonly WorkloadSnapshot[];
  window: TimeRange;
  /** As far back as this run has fetched anything, which is a month only on a first run. */
  fetched: TimeRange;
}

const WORKLOADS_AT_ONCE = 1000;

/** Fetches what the advice for some workloads needs beyond their usage. */
export async function followUpAll({ run, ledger, policies, workloads, window, fetched }: FollowUpInput): Promise<void> {
  const history = { start: window.end - policies.longest.peakSeconds, end: window.end };
  const containers = await flatMapWithLookahead(batches(workloads, WORKLOADS_AT_ONCE), (batch) =>
    summarise(run, batch, policies, { window, history }),
  );
  const where = (isWanted: (container: ContainerSummary) => boolean): WorkloadSnapshot[] =>
    distinct(containers.filter(isWanted).map(({ workload }) => workload));

  for (const { signals, isWanted } of HOURLY_SIGNALS) {
    await followUp(
      run,
      ledger,
      { name: signalsLayerName(signals), layer: hourlyLayer(signals) },
      where(isWanted),
      window,
    );
  }
  await followHeaps(run, ledger, containers, history);
  const changes = changesLayer(new Map(workloads.map((workload) => [workloadKey(workload), workload])));
  const followChanges = (wanted: readonly WorkloadSnapshot[], range: TimeRange): Promise<void> =>
    followUp(run, ledger, { name: "changes", layer: changes }, wanted, range);
  await followChanges(
    where(({ isTroubled }) => isTroubled),
    history,
  );
  await followChanges(
    where(({ throttledShare, policy }) => (throttledShare ?? 0) > policy.throttledAbove),
    window,
  );
  const lowerable = where(
    ({ workload, facts, policy }) => mayLowerCpuLimit(workload, policy) && facts.resources.cpuLimitCores !== null,
  );
  await followChanges(await findChangedCpuLimits(run, lowerable, fetched), fetched);
}

/** A heap must hold a month-end as a limit must. Days before the window are stored whole, so they are read whole. */
async function followHeaps(
  run: Run,
  ledger: Ledger,
  containers: readonly ContainerSummary[],
  history: TimeRange,
): Promise<void> {
  const sources = containers.flatMap(({ workload, facts, policy }) => {
    const recognition = recognise(workload, facts, policy);
    const source = recognition && { workload, container: facts.name, recognition };
    return source && isWorthReading(source)
      ? { ...source, name: heapLayerName(source, workload.containers.indexOf(facts)) }
      : [];
  });
  const range = { start: floorTo(history.start, DAY), end: history.end };
  for (const [name, alike] of groupBy(sources, (source) => source.name)) {
    const workloads = alike.map(({ workload }) => workload);
    await followUp(run, ledger, { name, layer: heapLayer(alike), repeats: MOST_SELECTORS }, workloads, range);
  }
}

async function summarise(
  { db, ids }: Run,
  workloads: readonly WorkloadSnapshot[],
  policies: Policies,
  ranges: Record<"window" | "history", TimeRange>,
): Promise<ContainerSummary[]> {
  const units = workloads.flatMap((workload) =>
    workload.containers.map((facts) => ({ workload, container: facts.name, facts })),
  );
  await ids.addUnits(units);
  const unitIds = units.map((unit) => ids.unitId(unit));
  const workloadIds = workloads.map((workload) => ids.workloadId(workload));
  const [extremes, kills, evictions] = await Promise.all([
    readExtremes(db, unitIds, ranges),
    readKills(db, unitIds, ranges.history),
    readEvictions(db, workloadIds, ranges.history),
  ]);
  return units.map(({ workload, facts }, i) => {
    const unitId = unitIds[i] as number;
    const { memoryPeakBytes, throttledShare, historyPeakBytes, historyRestarts } = extremes.get(unitId) ?? NO_EXTREMES;
    const isAboveLimit = (historyPeakBytes ?? 0) > sizeOf("memoryLimitBytes", facts.resources.memoryLimitBytes);
    const hadEvents = kills.has(unitId) || evictions.has(ids.workloadId(workload));
    const isTroubled = Boolean(historyRestarts || isAboveLimit || facts.enforced || hadEvents);
    return { workload, facts, policy: policies.for(workload, facts.name), memoryPeakBytes, throttledShare, isTroubled };
  });
}

const LIMIT_SAMPLE_STEP = 6 * HOUR;

/** A limit that was lower may have throttled them, and one that was higher bounds the next cut. */
async function findChangedCpuLimits(
  run: Run,
  workloads: readonly WorkloadSnapshot[],
  range: TimeRange,
): Promise<WorkloadSnapshot[]> {
  const snapshots = new Map(
    workloads.flatMap((snapshot) => {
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
  const changed = new Set<WorkloadSnapshot>();
  for (const shard of shardSome(run.reader, [...snapshots.keys()], run.podsPerShard)) {
    for (const unit of byUnit(run, shard, await run.reader.range(query, shard.selection, grid))) {
      const snapshot = snapshots.get(unit.workload) as WorkloadSnapshot;
      const limit = snapshot.containers.find(({ name }) => name === unit.container)?.resources.cpuLimitCores ?? 0;
      if (seriesOf(unit).some(({ values }) => values.some((earlier) => earlier > 0 && earlier !== limit)))
        changed.add(snapshot);
    }
  }
  return [...changed];
}

/** Fills a layer for some workloads only, under ledger entries of their own. */
async function followUp(
  run: Run,
  ledger: Ledger,
  { name, layer, repeats }: { name: LayerName; layer: Layer; repeats?: number },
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
      span: HOURLY_SPAN,
      shards: shardSome(run.reader, withPods, run.podsPerShard, repeats),
      record: (tx, stored) => ledger.record(tx, name, scopes, stored),
    });
  }
}

/** Hourly series reach back before their range, and a pod's samples can outlast its listing. */
export function withLead({ start, end }: TimeRange): TimeRange {
  return { start: start - 2 * HOUR, end };
}
