import { sum } from "../lib/statistics.ts";
import type { TimeRange } from "../lib/time.ts";
import { subtractRanges } from "../lib/time-ranges.ts";
import type { Source } from "../prometheus/source.ts";
import { writeSnapshots } from "../store/history/snapshots.ts";
import { setCollectedUntil, writeHistory } from "../store/history/sources.ts";
import { Backfill } from "./backfill.ts";
import { checkResourceSeries } from "./cluster-state.ts";
import type { DirectoryWorkload } from "./directory.ts";
import { followUpAll } from "./follow-ups.ts";
import { openReader } from "./identity/identify.ts";
import { type ClustersReader, clustersReader } from "./nodes/clusters.ts";
import type { ClusterNames, Reader } from "./reader.ts";
import type { CollectorContext, CollectRequest } from "./request.ts";
import { createRun, type Run } from "./run.ts";
import { PODS_PER_SHARD, shardAll } from "./shards.ts";
import { readKeptSeries } from "./snapshot/kept-series.ts";
import type { StateReader } from "./snapshot/state-reader.ts";
import { takeSnapshots } from "./snapshot/take-snapshots.ts";
import { type Snapshot, type WorkloadSnapshot, workloadsByKey } from "./snapshot/types.ts";
import { SparedClusters } from "./spared-clusters.ts";
import { findSteadyWorkloads } from "./steady-workloads.ts";
import { type SourceSurvey, surveySource } from "./survey.ts";
import { clustersInUse, UsageSilences } from "./usage-silences.ts";
import { ClippedOwnersError, UsageWatch } from "./usage-watch.ts";

export interface Collected {
  sourceId: number;
  /** The longest window that any policy asks for. */
  range: TimeRange;
  snapshots: Snapshot[];
  clusterNames: ClusterNames;
  notices: string[];
  /** The notices that say whose history is used. */
  identityNotices: string[];
  /** If the request has `readsNodes`. */
  readClusters?: ClustersReader | undefined;
  /** Fetches what `defersChanges` has put off. Until then, the store has what a scan's advice rests on. */
  fetchRest?: (() => Promise<void>) | undefined;
}

/** Brings the store up to `request.at`, fetching only what it lacks, and reads the clusters' state at that time. */
export async function collect(context: CollectorContext, source: Source, request: CollectRequest): Promise<Collected> {
  const reader = await openReader(context.db, source);
  try {
    return await collectWith(context, reader, request);
  } catch (error) {
    if (!(error instanceof ClippedOwnersError)) throw error;
    reader.distrustSeriesApi();
    return collectWith(context, reader, request);
  }
}

async function collectWith(context: CollectorContext, reader: Reader, request: CollectRequest): Promise<Collected> {
  const { db, policies } = context;
  const { namespaces, thorough } = request;
  const taken = await collectUpToSnapshots(context, reader, request);
  const { run, backfill, survey, states, snapshots, workloads, steady } = taken;
  const { sourceId, identityNotices, window, silences, ledger, gaps, directory } = survey;
  const at = window.end;

  const fetchChanges = (): Promise<void> => backfill.changes(workloads, steady);
  const isDeferred = request.defersChanges && gaps.changes[0]?.start === window.start;
  if (!isDeferred) await fetchChanges();
  const sinceFirstGap = { start: gaps.kills[0]?.start ?? at, end: at };
  await followUpAll({ run, ledger, policies, workloads: [...workloads.values()], window, fetched: sinceFirstGap });

  await silences.noteState(survey.lacking, survey.listedAt, namespaces);

  await writeHistory(db, sourceId, async (tx) => {
    await writeSnapshots(tx, sourceId, { namespaces, at }, snapshots);
    if (thorough) await setCollectedUntil(tx, sourceId, at);
  });
  return {
    sourceId,
    range: window,
    snapshots,
    clusterNames: reader.names,
    identityNotices,
    fetchRest: isDeferred ? fetchChanges : undefined,
    readClusters: request.readsNodes
      ? clustersReader({ states, directory, workloads: [...workloads.values()], window })
      : undefined,
    notices: [...identityNotices, ...taken.notices],
  };
}

/** It has neither the earlier snapshots nor the listed pods, so that a large fleet's are freed. */
interface TakenSnapshots extends Pick<Collected, "snapshots" | "notices"> {
  run: Run;
  backfill: Backfill;
  survey: Omit<SourceSurvey, "earlier" | "states">;
  states: StateReader[];
  workloads: ReadonlyMap<string, WorkloadSnapshot>;
  steady: ReadonlySet<DirectoryWorkload>;
}

async function collectUpToSnapshots(
  context: CollectorContext,
  reader: Reader,
  request: CollectRequest,
): Promise<TakenSnapshots> {
  const { db, policies, groups } = context;
  const { namespaces, podsPerShard = PODS_PER_SHARD } = request;
  const scope = { namespaces };
  const { earlier, states, ...survey } = await surveySource(context, reader, request);
  const { sourceId, window, silences, ledger, gaps, fetched, directory, carried } = survey;
  const stateNotices = await Promise.all(states.map((state) => checkResourceSeries(state, scope)));

  const listed = states.flatMap((state) => state.listed);
  const running = new Set(listed.filter(({ replicas }) => replicas > 0).map(({ workload }) => workload));
  const run = createRun({ db, sourceId, reader, directory, namespaces, podsPerShard, running });
  const keptByState = await Promise.all(states.map(({ state }) => readKeptSeries(state, earlier, window, fetched)));
  const kept = new Map(keptByState.flatMap((ofClusters) => [...ofClusters]));

  const shards = shardAll(directory.workloads, scope, podsPerShard);
  // Only a cluster whose own silences are followed can be known to have had no late samples.
  const punctual = clustersInUse(run).filter((cluster) => !survey.late.has(cluster));
  const spared = new SparedClusters(punctual, survey.gapsWithoutLate);
  const { onProgress } = request;
  const backfill = new Backfill({
    run,
    ledger,
    policies,
    window,
    gaps,
    shards,
    scopes: ledger.scopes,
    spared,
    onProgress,
  });
  const hasStoredUsage = subtractRanges(window, gaps.usage).length > 0;
  const watch = new UsageWatch(run, new UsageSilences(silences, run, states, spared), fetched, hasStoredUsage);
  await backfill.history([...kept.values()], watch);

  const severalClusters = sum(states, ({ state }) => state.clusterLabels.size) + carried.length > 1;
  const input = { run, window, fetched, groups, earlier, severalClusters, policies, kept };
  const taken = await Promise.all(states.map((state) => takeSnapshots(input, state)));
  const snapshots = [...taken.flatMap((result) => result.snapshots), ...carried];

  const workloads = workloadsByKey(snapshots);
  await backfill.samples(workloads);
  const steady = await findSteadyWorkloads(run, workloads, workloadsByKey(earlier), gaps.changes);
  const neverRan = sum(taken, (result) => result.neverRan);
  const notices = [...stateNotices.flat(), ...omissions(neverRan, watch.orphanCount)];
  return { run, backfill, survey, states: states.map(({ state }) => state), snapshots, workloads, steady, notices };
}

function omissions(neverRan: number, orphans: number): string[] {
  return [
    neverRan > 0 &&
      `Workloads left out because they have had no pod in the stored history: ${neverRan}. Each gets advice once it has run.`,
    orphans > 0 &&
      `Pods left out because kube-state-metrics never listed them, though they have usage: ${orphans}. ` +
        "A few short-lived ones are usual. If there are many, run `rightsizer doctor`.",
  ].filter((notice) => notice !== false);
}
