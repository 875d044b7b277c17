import { Gi } from "../../model/quantity.ts";
import { writeUsage } from "./cadvisor.ts";
import { imageOf, resourcesOf, type ScheduledPod, type Simulation } from "./pod.ts";
import type { Restart, SimulatedContainer, SimulatedLabels, StateSeries } from "./scenario.ts";

const RESTART_DELAY = 10;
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

  const restarts = (container.restarts ?? []).filter(
    ({ t, replica = 0 }) => replica === pod.replica && t > pod.from && t < pod.until,
  );
  const starts = [pod.from, ...restarts.map(({ t }) => t + RESTART_DELAY)];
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

  if (pod.listedUntil > pod.until) {
    state("status_terminated_reason", { reason: pod.killedFor ?? "Completed" }, 1, pod.until);
  }
  const countAt = (t: number): number => restarts.findLastIndex((restart) => restart.t <= t) + 1;
  const latestAt = (t: number): Restart | undefined => restarts[countAt(t) - 1];
  state("status_restarts_total", {}, countAt);
  if (!container.type) state("state_started", {}, (t) => scraper.unixTime(starts[countAt(t)] ?? pod.from));
  for (const reason of new Set(restarts.map((restart) => restart.reason))) {
    const from = restarts.find((restart) => restart.reason === reason)?.t;
    state("status_last_terminated_reason", { reason }, (t) => (latestAt(t)?.reason === reason ? 1 : Number.NaN), from);
  }
  if (restarts[0] && !container.type) {
    state("status_last_terminated_timestamp", {}, (t) => scraper.unixTime(latestAt(t)?.t ?? t), restarts[0].t);
  }
}
