import type { GroupRule } from "../../config/sections/groups.ts";
import { groupBy } from "../../lib/collections.ts";
import type { TimeRange } from "../../lib/time.ts";
import { workloadKey } from "../../model/workload.ts";
import { matcher } from "../../prometheus/promql.ts";
import type { Listing } from "../listing.ts";
import type { Run } from "../run.ts";
import { PLAIN_LAYOUT } from "../selection.ts";
import { readAutoscalers } from "./autoscalers.ts";
import { type IdleWorkload, readIdleWorkloads } from "./idle-workloads.ts";
import { readJvmContainers } from "./jvm.ts";
import type { ListedWorkload } from "./listed-workloads.ts";
import { readNamespaceFacts } from "./namespace-facts.ts";
import { readStartupSeconds } from "./startup.ts";
import { objectKey, type StateReader } from "./state-reader.ts";
import { type Snapshot, type WorkloadSnapshot, workloadsByKey } from "./types.ts";

/** The clusters that were listed at one time, with their workloads that had pods then. */
export interface ListedState {
  state: StateReader;
  listings: Listing[];
  listed: ListedWorkload[];
}

interface SnapshotInput {
  run: Run;
  window: TimeRange;
  /** The part of the window that this run fetched. */
  fetched: TimeRange;
  groups: readonly GroupRule[];
  /** The stored snapshots that were taken no later than the window's end. They save asking again. */
  earlier: readonly Snapshot[];
  severalClusters: boolean;
}

export async function takeSnapshots(
  { run, window, fetched, groups, earlier, severalClusters }: SnapshotInput,
  { state, listings, listed }: ListedState,
): Promise<{ snapshots: Snapshot[]; neverRan: number }> {
  const { reader } = run;
  const previous = workloadsByKey(earlier);
  const clusters = new Map(listings.map((listing) => [reader.clusterName(listing.clusterLabel), listing]));
  const fetch = state.within({ namespaces: run.namespaces });
  const unmeasured = listed.flatMap(({ workload, pod }) => {
    const known = previous.get(workloadKey(workload));
    return known?.pod === pod && known.startupSeconds !== null ? [] : [{ namespace: workload.namespace, pod }];
  });
  const [{ idle, neverRan }, autoscalers, namespaceFacts, startups] = await Promise.all([
    readIdleWorkloads({ run, state, clusters: [...clusters.keys()], window, groups, listed, previous }),
    readAutoscalers(state, fetch),
    readNamespaceFacts(state, fetch),
    readStartupSeconds(state, unmeasured),
  ]);
  const running = listed.filter(({ replicas }) => replicas > 0);
  const existing = [...running, ...idle];
  const jvms = await readJvmContainers(
    { run, state, window, fetched, previous },
    existing.map(({ workload }) => workload),
  );

  const describe = ({
    workload,
    pod,
    spec,
    replicas = 0,
    podSet = "",
  }: IdleWorkload & Partial<Omit<ListedWorkload, "workload">>): WorkloadSnapshot => {
    const { cluster, namespace, kind, name } = workload;
    const key = workloadKey(workload);
    const [known, jvm] = [previous.get(key), jvms.get(key)];
    const stillJvm = known?.jvmSeenAt && known.jvmSeenAt > window.start ? known : undefined;
    return {
      cluster,
      namespace,
      kind,
      name,
      pod,
      at: state.at,
      podSet,
      replicas,
      containers: spec.containers,
      podLabels: spec.labels,
      jvmContainers: jvm ? [...jvm] : (stillJvm?.jvmContainers ?? []),
      jvmSeenAt: jvm ? state.at : (stillJvm?.jvmSeenAt ?? null),
      startupSeconds: startups.get(objectKey(workload, pod)) ?? known?.startupSeconds ?? null,
      autoscalers: autoscalers.get(key) ?? [],
    };
  };
  const workloads = existing.map(describe);

  const snapshots = [...groupBy(workloads, (workload) => objectKey(workload)).values()].map((members): Snapshot => {
    const { cluster, namespace } = members[0] as WorkloadSnapshot;
    const { clusterLabel, pods } = clusters.get(cluster) as Listing;
    const facts = {
      version: 1 as const,
      namespace: namespaceFacts({ cluster, namespace }),
      workloads: members,
      clusterMatcher: clusterLabel || severalClusters ? matcher(reader.source.clusterLabel, "=", clusterLabel) : "",
      layout: pods[0] ? reader.noteLayout(pods[0]) : (reader.layouts[0] ?? PLAIN_LAYOUT),
    };
    return { cluster, namespace, at: window.end, stateAt: state.at, facts };
  });
  return { snapshots, neverRan };
}
