import { type QosClass, qosClassOf } from "../../model/resources.ts";
import { writeContainer } from "./container-series.ts";
import { resourcesOf, type ScheduledPod, type Simulation } from "./pod.ts";
import type { SimulatedLabels, SimulatedWorkload, StateSeries } from "./scenario.ts";

function qosOf(pod: ScheduledPod): QosClass {
  return qosClassOf(
    pod.containers.map((container) => {
      const {
        cpuLimit = null,
        memoryLimit = null,
        cpuRequest = cpuLimit,
        memoryRequest = memoryLimit,
      } = resourcesOf(container, pod);
      return {
        cpuRequestCores: cpuRequest,
        cpuLimitCores: cpuLimit,
        memoryRequestBytes: memoryRequest,
        memoryLimitBytes: memoryLimit,
      };
    }),
  );
}

/** Writes every series about one pod and its containers. */
export function writePod(
  simulation: Simulation,
  workload: SimulatedWorkload,
  pod: ScheduledPod,
  owner: SimulatedLabels,
): void {
  const { scraper } = simulation;
  const state = (name: string, labels: SimulatedLabels, value: StateSeries[2]): void =>
    scraper.state(`kube_pod_${name}`, { ...pod.labels, uid: pod.uid, ...labels }, value, pod.from, pod.listedUntil);

  state("owner", owner, 1);
  state("info", { node: pod.node, created_by_kind: owner.owner_kind, created_by_name: owner.owner_name }, 1);
  state("created", {}, scraper.unixTime(pod.from));
  state("start_time", {}, scraper.unixTime(pod.from));
  state("status_ready_time", {}, scraper.unixTime(pod.from + (workload.readyAfter ?? 10)));

  const finishes = pod.listedUntil > pod.until;
  const lastPhase = pod.killedFor ? "Failed" : "Succeeded";
  state("status_phase", { phase: "Running" }, finishes ? (t) => Number(t < pod.until) : 1);
  for (const phase of ["Pending", "Succeeded", "Failed", "Unknown"]) {
    state("status_phase", { phase }, finishes && phase === lastPhase ? (t) => Number(t >= pod.until) : 0);
  }

  const isEvicted = pod.killedFor === "Evicted";
  if (isEvicted || scraper.install.everySeries)
    state("status_reason", { reason: "Evicted" }, (t) => Number(isEvicted && t >= pod.until));
  if (scraper.install.everySeries) state("status_qos_class", { qos_class: qosOf(pod) }, 1);

  if (workload.labels) {
    const labels = Object.entries(workload.labels).map(([key, value]) => [`label_${key}`, value]);
    state("labels", Object.fromEntries(labels), 1);
  }
  for (const container of pod.containers) writeContainer(simulation, pod, container);
}
