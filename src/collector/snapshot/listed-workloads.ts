import { createHash } from "node:crypto";
import { flatMapWithLookahead, groupBy } from "../../lib/collections.ts";
import type { TimeRange } from "../../lib/time.ts";
import { workloadKey } from "../../model/workload.ts";
import { anyOf } from "../../prometheus/promql.ts";
import type { Labels } from "../../prometheus/types.ts";
import type { Directory, DirectoryPod, DirectoryWorkload } from "../directory.ts";
import { LONG_RUNNING_KINDS, ONE_OFF_KINDS } from "../owners.ts";
import type { Layout, Selection } from "../selection.ts";
import { podCount, type Shard, shardAll } from "../shards.ts";
import { readKeyed } from "./carrier-series.ts";
import { chooseNewest, podKey } from "./newest-pod.ts";
import { type AnnotationsByPod, annotationsByPod, type PodSpec, readPodSpecs } from "./pod-specs.ts";
import type { Fetch, StateReader } from "./state-reader.ts";
import type { WorkloadSnapshot } from "./types.ts";

/** A workload that has pods now. */
export interface ListedWorkload extends Pick<WorkloadSnapshot, "replicas" | "pod" | "podSet"> {
  workload: DirectoryWorkload;
  /** Finished ones too. */
  pods: readonly DirectoryPod[];
  spec: PodSpec;
}

interface ListedInput {
  state: StateReader;
  directory: Directory;
  /** The rows of `kube_pod_owner` at the state's time. */
  rows: readonly Labels[];
  scope: Selection;
  window: TimeRange;
  podsPerShard: number;
  previous: ReadonlyMap<string, WorkloadSnapshot>;
}

type Uids = ReadonlyMap<DirectoryPod | undefined, string | undefined>;

export const FINISHED = {
  file: "state-true",
  metric: "kube_pod_status_phase",
  matchers: anyOf("phase", ["Succeeded", "Failed"]),
};

export async function readListedWorkloads(input: ListedInput): Promise<ListedWorkload[]> {
  const uids = new Map(input.rows.map((labels) => [input.directory.podOf(labels), labels.uid]));
  const listedPods = [...uids.keys()].filter((pod) => pod !== undefined);
  const nowOnly = [...groupBy(listedPods, (pod) => pod.workload)].map(([workload, pods]) => ({ ...workload, pods }));
  const annotations = annotationsByPod(input.state, await readKeyed(input.state, "pod annotation", input.scope));
  const shards = shardAll(nowOnly, input.scope, input.podsPerShard);
  return flatMapWithLookahead(shards, (shard) => readShard(input, shard, uids, annotations));
}

async function readShard(
  { state, directory, window, previous }: ListedInput,
  shard: Shard,
  uids: Uids,
  annotations: AnnotationsByPod,
): Promise<ListedWorkload[]> {
  const workloads = [...shard.workloads].map(({ pods }) => {
    const { workload } = pods[0] as DirectoryPod;
    const [podSet, before] = [fingerprint(pods, uids), previous.get(workloadKey(workload))];
    // With the same pods as before, the newest is the same, and none has finished, or it would have been replaced.
    const unchanged = before?.podSet === podSet && LONG_RUNNING_KINDS.includes(workload.kind) ? before : undefined;
    // That one is still read, since it may have been resized in place.
    const toRead = unchanged ? pods.filter(({ pod }) => pod === unchanged.pod) : pods;
    return { workload, podSet, unchanged, pods, toRead };
  });
  const fetchFor = (wanted: typeof workloads): Fetch => {
    const pods = wanted.flatMap((entry) => entry.toRead);
    return pods.length < podCount([...shard.workloads]) / 2 ? state.ofPods(pods) : state.within(shard.selection);
  };
  const [specs, finishedRows] = await Promise.all([
    readPodSpecs(state, fetchFor(workloads), annotations),
    fetchFor(workloads.filter(({ unchanged }) => !unchanged))(FINISHED),
  ]);
  const finished = new Set(finishedRows.map(({ labels }) => directory.podOf(labels)));

  const existing = workloads.flatMap(({ workload, podSet, unchanged, pods, toRead }) => {
    const replicas = unchanged?.replicas ?? pods.filter((pod) => !finished.has(pod)).length;
    const candidates = toRead.flatMap((pod) => {
      const spec = specs.get(podKey(pod));
      return spec ? [{ pod, uid: uids.get(pod), finished: finished.has(pod), spec }] : [];
    });
    const isOver = replicas === 0 && ONE_OFF_KINDS.includes(workload.kind);
    return isOver || candidates.length === 0 ? [] : [{ entry: { workload, podSet, replicas, pods }, candidates }];
  });
  const newest = await chooseNewest(
    state,
    window,
    existing.map(({ candidates }) => candidates),
  );
  return existing.map(({ entry }, i) => Object.assign(entry, newest[i]));
}

function fingerprint(pods: readonly DirectoryPod[], uids: Uids): string {
  const names = pods.map((pod) => `${pod.pod}/${uids.get(pod)}`).sort();
  return createHash("sha256").update(names.join()).digest("base64").slice(0, 12);
}

/** The clusters that were listed at one time, with their workloads that had pods then. */
export interface ListedState {
  state: StateReader;
  /** By cluster label. */
  layouts: ReadonlyMap<string, Layout | undefined>;
  listed: ListedWorkload[];
}
