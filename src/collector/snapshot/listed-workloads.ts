import { distinct, groupBy } from "../../collections.ts";
import { anyOf } from "../../prometheus/promql.ts";
import type { Labels } from "../../prometheus/types.ts";
import { STEP, type TimeRange } from "../../time.ts";
import type { Directory, Pod, Workload } from "../directory.ts";
import { spanOf } from "../layers/piece.ts";
import { ONE_OFF_KINDS } from "../owners.ts";
import type { Selection } from "../selection.ts";
import { shardAll } from "../shards.ts";
import { type PodSpec, readPodSpecs } from "./pod-specs.ts";
import { objectKey, type StateReader } from "./state-reader.ts";

/** A workload that has pods now. */
export interface ListedWorkload {
  workload: Workload;
  unfinished: Pod[];
  /** Its newest pod. */
  pod: string;
  spec: PodSpec;
}

interface Candidate {
  pod: Pod;
  uid: string | undefined;
  finished: boolean;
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
}

const FINISHED = {
  file: "state-true",
  metric: "kube_pod_status_phase",
  matchers: anyOf("phase", ["Succeeded", "Failed"]),
};

export async function readListedWorkloads(input: ListedInput): Promise<ListedWorkload[]> {
  const { state, directory, rows, scope, podsPerShard } = input;
  const uids = new Map(rows.map((labels) => [directory.podOf(labels), labels.uid]));
  const listedPods = [...uids.keys()].filter((pod) => pod !== undefined);
  const nowOnly = [...groupBy(listedPods, (pod) => pod.workload)].map(([workload, pods]) => ({ ...workload, pods }));

  const listed: ListedWorkload[] = [];
  for (const shard of shardAll(nowOnly, scope, podsPerShard)) {
    const fetch = state.within(shard.selection);
    const [specs, finishedRows] = await Promise.all([readPodSpecs(state, fetch), fetch(FINISHED)]);
    const finished = new Set(finishedRows.map(({ labels }) => directory.podOf(labels)));
    const workloads = [...shard.workloads].flatMap(({ pods }) => {
      const unfinished = pods.filter((pod) => !finished.has(pod));
      const { workload } = pods[0] as Pod;
      if (unfinished.length === 0 && ONE_OFF_KINDS.includes(workload.kind)) return [];
      const withSpecs = pods.flatMap((pod) => {
        const spec = specs.get(podKey(pod));
        return spec ? [{ pod, uid: uids.get(pod), finished: finished.has(pod), spec }] : [];
      });
      return withSpecs.length > 0 ? [{ workload, unfinished, candidates: representative(workload, withSpecs) }] : [];
    });
    // Which pod is the newest matters only where their specs differ.
    const disputed = workloads.filter(({ candidates }) => distinct(candidates.map(signature)).length > 1);
    const createdAt = await readCreationTimes(
      input,
      disputed.flatMap(({ candidates }) => candidates),
    );
    for (const { workload, unfinished, candidates } of workloads) {
      const newest = candidates.reduce((a, b) => ((createdAt.get(b) ?? 0) > (createdAt.get(a) ?? 0) ? b : a));
      listed.push({ workload, unfinished, pod: newest.pod.pod, spec: completed(newest.spec, candidates) });
    }
  }
  return listed;
}

function podKey({ workload, pod }: Pod): string {
  return objectKey(workload, pod);
}

/** Leaves out evicted pods and an operator's set-up Jobs, unless they are all there is. */
function representative(workload: Workload, candidates: Candidate[]): Candidate[] {
  if (workload.kind === "CronJob" || workload.kind === "Group") return candidates;
  const preferred = candidates.filter(({ pod, finished }) => !finished && pod.link !== "Job");
  return preferred.length > 0 ? preferred : candidates;
}

function signature({ spec }: Candidate): string {
  return JSON.stringify(spec.containers.map(({ name, resources }) => [name, resources]));
}

/** A pod that is not scheduled yet has no info series, which alone show the containers that set no resources. */
function completed(spec: PodSpec, candidates: readonly Candidate[]): PodSpec {
  const hasInfo = ({ containers }: PodSpec): boolean => containers.some(({ image }) => image !== null);
  const started = hasInfo(spec) ? undefined : candidates.find((candidate) => hasInfo(candidate.spec))?.spec;
  if (!started) return spec;
  const known = spec.containers.map((container) => ({
    ...container,
    ...started.containers.find(({ name }) => name === container.name),
    resources: container.resources,
  }));
  const unseen = started.containers.filter(
    ({ name, resources }) =>
      !known.some((other) => other.name === name) && Object.values(resources).every((value) => value === null),
  );
  return { ...spec, containers: [...known, ...unseen] };
}

async function readCreationTimes(
  { state, window }: ListedInput,
  candidates: Candidate[],
): Promise<Map<Candidate, number>> {
  const pods = candidates.map(({ pod }) => pod);
  const byKey = new Map(candidates.map((candidate) => [podKey(candidate.pod), candidate]));
  const times = new Map<Candidate, number>();
  const note = (labels: Labels, time: number | undefined): void => {
    const candidate = byKey.get(state.keyOf(labels, "pod"));
    if (!candidate || time === undefined || (labels.uid && candidate.uid && labels.uid !== candidate.uid)) return;
    times.set(candidate, Math.min(time, times.get(candidate) ?? time));
  };
  for (const { labels, value } of await state.ofPods(pods)({ metric: "kube_pod_created" })) note(labels, value);
  if (times.size > 0) return times;

  // OpenShift and hosted allow-lists drop that metric, which leaves the time at which each pod was first listed.
  const grid = { start: window.start, end: state.at, step: STEP };
  const spans = pods.map((pod) => ({ ...pod, ...grid }));
  const listings = await state.reader.rangeOfPods({ file: "state", metric: "kube_pod_owner" }, spans, grid);
  for (const { labels, values } of listings) note(labels, spanOf(values, grid)?.start);
  return times;
}
