import { pick, type Random, seeded } from "../src/demo/simulator/random.ts";
import type { SimulatedContainer, SimulatedPod, SimulatedWorkload } from "../src/demo/simulator/scenario.ts";
import { every } from "../src/demo/simulator/shapes.ts";
import { ceilTo, DAY, HOUR } from "../src/lib/time.ts";
import { Mi } from "../src/model/quantity.ts";

const KINDS = [...Array<string>(16).fill("Deployment"), "StatefulSet", "StatefulSet", "DaemonSet", "CronJob"];

export function ordinaryContainer(random: Random, name: string, scale = 1): SimulatedContainer {
  const [cpu, memory] = [scale * 0.02 * 30 ** random(), scale * 80 * Mi * 20 ** random()];
  const [shift, startupFactor] = [random() * DAY, random() < 0.3 ? 8 : 1];
  const cpuRequest = Math.ceil(cpu * (1 + 6 * random()) * 20) / 20;
  const memoryRequest = ceilTo(memory * (1 + 2 * random()), 64 * Mi);
  const wave = (t: number): number => Math.sin((2 * Math.PI * (t + shift)) / DAY);
  return {
    name,
    resources: {
      cpuRequest,
      memoryRequest,
      memoryLimit: 2 * memoryRequest,
      cpuLimit: random() < 0.4 ? 2 * cpuRequest : undefined,
    },
    cpu: (at) => cpu * (at.age < 90 ? startupFactor : 1) * (1 + 0.5 * wave(at.t)) * (0.7 + 0.6 * at.random()),
    memory: (at) => memory * (0.9 + 0.08 * wave(at.t) + 0.04 * at.random()),
    throttled: (at) => 0.02 * at.random(),
  };
}

function scheduledRuns(random: Random, days: number): SimulatedPod[] {
  const [period, seconds] = [pick(random, [1, 6, 24]) * HOUR, 120 + random() * 900];
  return every(period, -days * DAY).map((from) => ({ from, until: from + seconds, listedUntil: from + 3 * period }));
}

/** An ordinary cluster with this many containers: daily traffic, rollouts, sidecars, autoscalers and CronJobs. */
export function fleet(containerCount: number, seed: number, days = 8): SimulatedWorkload[] {
  const random = seeded(seed);
  const workloads: SimulatedWorkload[] = [];
  for (let left = containerCount; left > 0; ) {
    const kind = pick(random, KINDS);
    const containers = [ordinaryContainer(random, "app")];
    if (random() < 0.3 && left > 1) containers.unshift(ordinaryContainer(random, "proxy", 0.3));
    left -= containers.length;
    const namespace = `team-${Math.floor(random() ** 2 * Math.ceil(containerCount / 20))}`;
    const workload: SimulatedWorkload = { kind, namespace, name: `svc-${workloads.length}`, containers };
    workloads.push(workload);
    if (kind === "CronJob") {
      workload.pods = scheduledRuns(random, days);
      continue;
    }
    const replicas = kind === "DaemonSet" ? 12 : pick(random, [1, 1, 1, 2, 2, 2, 3, 3, 4, 6]);
    const rolloutCount = pick(random, [0, 0, 0, 1, 1, 2, 3, 8]);
    const rollouts = Array.from(
      { length: rolloutCount },
      (_, n) => -Math.round(((n + 0.05 + 0.9 * random()) * days * DAY) / 8),
    );
    Object.assign(workload, { replicas, rollouts: rollouts.reverse() });
    if (kind === "Deployment" && replicas > 2 && random() < 0.4)
      workload.hpa = { target: 70, min: replicas, max: 4 * replicas };
  }
  return workloads;
}
