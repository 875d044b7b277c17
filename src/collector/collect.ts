import type { Policies } from "../analyzer/policies.ts";
import type { GroupRule } from "../config/sections/groups.ts";
import type { WorkloadId } from "../kubernetes/workload.ts";
import type { Source } from "../prometheus/source.ts";
import type { Database } from "../store/database.ts";
import { writePods } from "../store/history/pods.ts";
import { readSnapshots, writeSnapshots } from "../store/history/snapshots.ts";
import { setCollectedUntil, writeHistory } from "../store/history/sources.ts";
import { UnitIds } from "../store/history/units.ts";
import { ceilTo, floorTo, HOUR, STEP, type TimeRange } from "../time.ts";
import { mergeRanges } from "../time-ranges.ts";
import { checkResourceSeries, listLatest, readClusterStates } from "./cluster-state.ts";
import { Directory } from "./directory.ts";
import { type Fill, fill, pieceCount } from "./fill.ts";
import { currentResources, findSuspects, followUp, withLead } from "./follow-ups.ts";
import { identifySource } from "./identity.ts";
import { changesLayer } from "./layers/changes.ts";
import { fetchCoarsePeaks, fetchRssPeaks } from "./layers/hourly-peaks.ts";
import { fetchKills } from "./layers/kills.ts";
import { podRows } from "./layers/pod-sightings.ts";
import { fetchUsage } from "./layers/usage.ts";
import { Ledger } from "./ledger.ts";
import { Reader } from "./reader.ts";
import type { Run } from "./run.ts";
import { PODS_PER_SHARD, shardAll, shardSome } from "./shards.ts";
import { takeSnapshots } from "./snapshot/take-snapshots.ts";
import type { NamespaceState, Snapshot } from "./snapshot/types.ts";
import { ClippedOwnersError, UsageWatch } from "./usage-watch.ts";

export interface CollectRequest {
  at: number;
  /** Empty for all. */
  namespaces: readonly string[];
  /** Also fetch restarts, changes of resources and evictions of every pod, which only outcomes need. */
  thorough: boolean;
  onProgress?: ((done: number, total: number) => void) | undefined;
  podsPerShard?: number;
}

export interface CollectorContext {
  db: Database;
  policies: Policies;
  groups: readonly GroupRule[];
}

export interface Collected {
  sourceId: number;
  window: TimeRange;
  snapshots: Snapshot[];
  notices: string[];
}

/** Brings the store up to `request.at`, fetching only what it lacks, and reads the clusters' state at that time. */
export async function collect(context: CollectorContext, source: Source, request: CollectRequest): Promise<Collected> {
  const reader = new Reader(source);
  try {
    return await collectWith(context, reader, request);
  } catch (error) {
    if (!(error instanceof ClippedOwnersError)) throw error;
    reader.distrustSeriesApi();
    return collectWith(context, reader, request);
  }
}

async function collectWith(
  { db, policies, groups }: CollectorContext,
  reader: Reader,
  request: CollectRequest,
): Promise<Collected> {
  const { namespaces, podsPerShard = PODS_PER_SHARD } = request;
  const scope = { namespaces };
  const at = floorTo(request.at, STEP);
  const window = { start: at - policies.longest.windowSeconds, end: at };

  const latest = await listLatest(reader, scope, window);
  const sourceId = await identifySource(db, reader, namespaces, latest);
  const folding = { clusterLabel: reader.source.clusterLabel, groups };
  const ledger = await Ledger.read(db, { sourceId, namespaces, folding, at });
  const gaps = findGaps(ledger, window, at - policies.longest.peakSeconds, request.thorough);
  const earlier = (await readSnapshots<NamespaceState>(db, sourceId, namespaces)).filter((old) => old.at <= at);

  const directory = new Directory(reader, namespaces, groups);
  const owned = mergeRanges([...Object.values(gaps).flat(), { start: at - STEP, end: at }].map(withLead)).reverse();
  for (const range of owned)
    await directory.load(
      range,
      latest.flatMap((listing) => (listing.at === range.end ? listing.pods : [])),
    );
  const { states, carried } = await readClusterStates({
    reader,
    directory,
    scope,
    window,
    podsPerShard,
    latest,
    earlier,
  });
  const notices = (await Promise.all(states.map((state) => checkResourceSeries(state, scope)))).flat();
  for (const { state } of states) ledger.noteDataEnds(state.at);

  const listed = states.flatMap((state) => state.listed);
  const running = new Set(listed.filter(({ replicas }) => replicas > 0).map(({ workload }) => workload));
  const run: Run = {
    db,
    sourceId,
    ids: new UnitIds(db, sourceId),
    reader,
    directory,
    namespaces,
    podsPerShard,
    running,
  };
  const fetched = { start: gaps.usage[0]?.start ?? at - STEP, end: at };
  const shards = shardAll(directory.workloads, scope, podsPerShard);
  const progress = progressOf(request, shards, gaps);

  const orphanCount = await fillUsage(run, ledger, { shards, gaps: gaps.usage, window, fetched }, progress);
  await fill(
    run,
    {
      layer: fetchCoarsePeaks,
      shards,
      gaps: gaps.coarsePeaks,
      record: (tx, stored) => ledger.record(tx, "coarse-peaks", ledger.scopes, stored),
    },
    progress,
  );
  for (const gap of gaps.kills) {
    const write = await fetchKills(run, gap);
    await writeHistory(db, sourceId, (tx) => write(tx).then(() => ledger.record(tx, "kills", ledger.scopes, gap)));
  }

  const severalClusters = states.flatMap(({ listings }) => listings).length + carried.length > 1;
  const taken = await Promise.all(
    states.map((state) => takeSnapshots({ run, window, fetched, groups, earlier, severalClusters }, state)),
  );
  const snapshots = [...taken.flatMap((result) => result.snapshots), ...carried];
  const workloads = snapshots.flatMap(({ facts }) => facts.workloads);

  const suspects = await findSuspects(run, workloads, window, policies);
  await followUp(run, ledger, { name: "rss", layer: fetchRssPeaks }, suspects.nearMemoryLimit, window);
  const changes = changesLayer(currentResources(snapshots));
  if (!request.thorough) await followUp(run, ledger, { name: "changes", layer: changes }, suspects.throttled, window);
  await fill(
    run,
    {
      layer: changes,
      shards,
      gaps: gaps.changes,
      record: (tx, stored) => ledger.record(tx, "changes", ledger.scopes, stored),
    },
    progress,
  );

  await writeHistory(db, sourceId, async (tx) => {
    await writeSnapshots(tx, sourceId, { namespaces, at }, snapshots);
    if (request.thorough) await setCollectedUntil(tx, sourceId, at);
  });
  const neverRan = taken.reduce((count, result) => count + result.neverRan, 0);
  if (neverRan > 0)
    notices.push(`Workloads that have had no pod in the stored history, and so no known containers: ${neverRan}.`);
  if (orphanCount > 0)
    notices.push(`Pods with usage that kube-state-metrics never listed, and so in no workload: ${orphanCount}.`);
  return { sourceId, window, snapshots, notices };
}

type Gaps = Record<"usage" | "coarsePeaks" | "kills" | "changes", TimeRange[]>;

function findGaps(ledger: Ledger, window: TimeRange, peaksSince: number, thorough: boolean): Gaps {
  const coarse = ledger.missing(["usage", "coarse-peaks"], { start: peaksSince, end: window.start });
  return {
    usage: ledger.missing(["usage"], window),
    coarsePeaks: mergeRanges(coarse.map(({ start, end }) => ({ start: floorTo(start, HOUR), end: ceilTo(end, HOUR) }))),
    kills: ledger.missing(["kills"], { start: peaksSince, end: window.end }),
    changes: thorough ? ledger.missing(["changes"], window) : [],
  };
}

function progressOf({ onProgress }: CollectRequest, shards: Fill["shards"], gaps: Gaps): () => void {
  const total = pieceCount(shards, [...gaps.usage, ...gaps.coarsePeaks, ...gaps.changes]);
  let done = 0;
  onProgress?.(done, total);
  return () => onProgress?.(++done, total);
}

interface UsageFill extends Pick<Fill, "shards" | "gaps"> {
  window: TimeRange;
  fetched: TimeRange;
}

/** Resolves to the number of pods that had usage but no owner. */
async function fillUsage(
  run: Run,
  ledger: Ledger,
  { shards, gaps, window, fetched }: UsageFill,
  onPiece: () => void,
): Promise<number> {
  const watch = new UsageWatch(run);
  const hadUsage = gaps[0]?.start !== window.start || gaps[0].end !== window.end;
  const clusters = [...new Set([...run.running].map((workload) => workload.clusterLabel))];
  await fill(
    run,
    {
      shards,
      gaps,
      async layer(_, piece) {
        const { write, seen } = await fetchUsage(run, piece);
        await watch.note(seen, piece);
        return write;
      },
      async record(tx, stored) {
        // A source with nothing usable may yet be put right, so its emptiness is not recorded.
        if (!hadUsage && !watch.sawUsage) return;
        if (stored.end === window.end) ledger.noteDataEnds(watch.dataEnds(clusters, stored));
        await ledger.record(tx, "usage", ledger.scopes, stored);
      },
    },
    onPiece,
  );
  if (!hadUsage && !watch.sawUsage) throw watch.explainNoUsage();

  const unsampled = run.directory.workloads.flatMap(({ pods }) => pods.filter((pod) => !watch.podsWithUsage.has(pod)));
  const rows = await podRows(run, new Map(unsampled.map((pod) => [pod, fetched])), false);
  await writeHistory(run.db, run.sourceId, (tx) => writePods(tx, rows));
  return watch.orphanCount;
}

/** Fetches the window's usage of these workloads again, whatever the ledger says. */
export async function collectUsageAgain(
  { db, groups }: CollectorContext,
  source: Source,
  { sourceId, window }: Collected,
  workloads: readonly WorkloadId[],
): Promise<void> {
  if (workloads.length === 0) return;
  const namespaces = [...new Set(workloads.map((workload) => workload.namespace))];
  const reader = new Reader(source);
  const directory = new Directory(reader, namespaces, groups);
  await directory.load(withLead(window));
  const found = workloads.flatMap((workload) => directory.findWorkload(workload) ?? []);
  const ids = new UnitIds(db, sourceId);
  const run = {
    db,
    sourceId,
    ids,
    reader,
    directory,
    namespaces,
    podsPerShard: PODS_PER_SHARD,
    running: new Set(found),
  };
  const layer: Fill["layer"] = async (_, piece) => (await fetchUsage(run, piece)).write;
  await fill(run, { layer, shards: shardSome([...run.running], PODS_PER_SHARD), gaps: [window] });
}
