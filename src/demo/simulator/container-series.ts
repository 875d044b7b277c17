import { Gi } from "../../model/quantity.ts";
import { writeUsage } from "./cadvisor.ts";
import { imageOf, resourcesOf, type ScheduledPod, type Simulation } from "./pod.ts";
import { writeHeap } from "./runtime-series.ts";
import type { Restart, SimulatedContainer, SimulatedLabels, StateSeries } from "./scenario.ts";

const RESTART_DELAY = 10;
const SIGKILL_EXIT_CODE = 137;
const UNKNOWN_END = "ContainerStatusUnknown";
const RESOURCE_SERIES = [
  ["cpuRequest", "requests", "cpu", "core"],
  ["cpuLimit", "limits", "cpu", "core"],
  ["memoryRequest", "requests", "memory", "byte"],
  ["memoryLimit", "limits", "memory", "byte"],
] as const;

/** Writes every series about one container of one pod. */
export function writeContainer(simulation: Simulation, pod: ScheduledPod, container: SimulatedContainer): void {
  const { scraper } = simulation;
  const family = container.type ? "kube_pod_init_container" : "kube_pod_container";
  const own = { ...pod.labels, container: container.name };
  const state = (
    name: string,
    labels: SimulatedLabels,
    value: StateSeries[2],
    from = pod.from,
    until = pod.listedUntil,
  ): void => scraper.state(`${family}_${name}`, { ...own, uid: pod.uid, ...labels }, value, from, until);

  for (const name of container.exports ?? []) {
    const timesMs = scraper.toMs(scraper.times(pod.from, pod.until, 3));
    scraper.store(name, { ...own, job: "application" }, timesMs, new Float64Array(timesMs.length).fill(Gi));
  }

  if (container.heap) writeHeap(simulation, pod, container.name, container.heap);

  const restarts = (container.restarts ?? []).filter(
    ({ t, replica = 0 }) => replica === pod.replica && t > pod.from && t < pod.until,
  );
  const starts = [pod.from, ...restarts.map(({ t, backOff = RESTART_DELAY }) => t + backOff)];
  starts.forEach((from, restartCount) => {
    const until = Math.min(from + (container.seconds ?? Infinity), restarts[restartCount]?.t ?? pod.until);
    const id = writeUsage(simulation, pod, container, { from, until, restartCount });
    const image = imageOf(container, pod);
    const restart_policy = container.type === "sidecar" ? "Always" : undefined;
    const info = { image, image_spec: image, container_id: `containerd://${id}`, restart_policy };
    state("info", info, 1, from, starts[restartCount + 1]);
  });

  const resources = resourcesOf(container, pod);
  for (const [field, kind, resource, unit] of RESOURCE_SERIES) {
    const value = resources[field];
    if (value !== undefined) state(`resource_${kind}`, { node: pod.node, resource, unit }, value);
  }

  // An eviction reads as a restart, though the container never runs again.
  const isEvicted = pod.killedFor === "Evicted";
  const ends = isEvicted ? [...restarts, { t: pod.until, reason: UNKNOWN_END, exitCode: SIGKILL_EXIT_CODE }] : restarts;
  const countAt = (t: number): number => ends.findLastIndex((end) => end.t <= t) + 1;
  const latestAt = (t: number): Restart | undefined => ends[countAt(t) - 1];
  const isBackingOff = (t: number): boolean => t < (latestAt(t)?.t ?? t) + (latestAt(t)?.backOff ?? 0);
  if (pod.listedUntil > pod.until) {
    state(
      "status_terminated_reason",
      { reason: isEvicted ? UNKNOWN_END : (pod.killedFor ?? "Completed") },
      1,
      pod.until,
    );
  }
  state("status_restarts_total", {}, (t) => countAt(t) - Number(isBackingOff(t)));
  if (!container.type) state("state_started", {}, (t) => scraper.unixTime(starts[countAt(t)] ?? pod.from));
  if (scraper.install.everySeries) state("status_ready", {}, (t) => Number(t < pod.until && !isBackingOff(t)));
  if (restarts.some(({ backOff }) => backOff)) {
    state(
      "status_waiting_reason",
      { reason: "CrashLoopBackOff" },
      (t) => (isBackingOff(t) ? 1 : Number.NaN),
      ends[0]?.t,
    );
  }
  for (const reason of new Set(ends.map((end) => end.reason))) {
    const from = ends.find((end) => end.reason === reason)?.t;
    state("status_last_terminated_reason", { reason }, (t) => (latestAt(t)?.reason === reason ? 1 : Number.NaN), from);
  }
  if (ends[0]) {
    const exitCodeOf = (end?: Restart): number =>
      end?.exitCode ?? (end?.reason === "OOMKilled" ? SIGKILL_EXIT_CODE : 1);
    if (!container.type)
      state("status_last_terminated_timestamp", {}, (t) => scraper.unixTime(latestAt(t)?.t ?? t), ends[0].t);
    state("status_last_terminated_exitcode", {}, (t) => exitCodeOf(latestAt(t)), ends[0].t);
  }
}
