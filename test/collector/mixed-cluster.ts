import type { SimulatedWorkload } from "../../src/demo/simulator/scenario.ts";
import { every, flat } from "../../src/demo/simulator/shapes.ts";
import { DAY, HOUR } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import { app, daily, once } from "../support/shapes.ts";

export const runs = (period: number, first: number, seconds: number, until = 0) =>
  every(period, first, until).map((from) => ({ from, until: from + seconds, listedUntil: from + seconds + 300 }));

const noisy = (cpu: number, memoryMi: number) => app({ cpu: flat(cpu, 0.4), memory: flat(memoryMi * Mi, 0.2) });
const limited = { cpuRequest: 0.5, cpuLimit: 1, memoryRequest: Gi, memoryLimit: 2 * Gi };

/** One of each kind of owner and of each way of folding, with names that are prefixes of one another. */
export const mixedCluster = (): SimulatedWorkload[] => [
  { namespace: "shop", name: "api", replicas: 2, rollouts: [-4 * DAY], containers: [noisy(0.1, 200)] },
  {
    namespace: "shop",
    name: "api-worker",
    containers: [{ ...noisy(1.5, 900), memory: once(-7.5 * DAY, 3 * Gi, flat(Gi)) }],
  },
  {
    namespace: "shop",
    name: "api-db",
    kind: "StatefulSet",
    replicas: 2,
    rollouts: [-2 * DAY],
    containers: [noisy(0.7, 600)],
  },
  {
    namespace: "shop",
    name: "api-db-backup",
    kind: "CronJob",
    pods: runs(3 * HOUR, -8 * DAY + 170, 400),
    containers: [noisy(2, 1500)],
  },
  { namespace: "shop", name: "api-db-backup-check", kind: "Pod", containers: [noisy(2.5, 2500)] },
  {
    namespace: "system",
    name: "agent",
    kind: "DaemonSet",
    pods: Array.from({ length: 12 }, (_, replica) => ({ from: replica < 9 ? -9 * DAY : -3 * DAY, replica })),
    containers: [
      app({ cpu: (at) => 0.05 * (1 + at.replica) * (1 + at.random()), memory: (at) => (100 + 40 * at.replica) * Mi }),
    ],
  },
  {
    namespace: "system",
    name: "gateway",
    kind: "Rollout",
    rollouts: [-5 * DAY, -30 * HOUR],
    containers: [
      { ...noisy(1, 800), name: "migrate", type: "init", seconds: 500 },
      { ...noisy(0.05, 60), name: "mesh", type: "sidecar" },
      app({
        cpu: daily(0.2, 0.9),
        throttled: () => 0.05,
        resources: limited,
        restarts: [{ t: -26 * HOUR, reason: "OOMKilled" }],
      }),
    ],
  },
];

export const MIXED_KEYS = [
  "CronJob/api-db-backup/app",
  "DaemonSet/agent/app",
  "Deployment/api-worker/app",
  "Deployment/api/app",
  "Pod/api-db-backup-check/app",
  "Rollout/gateway/app",
  "Rollout/gateway/mesh",
  "Rollout/gateway/migrate",
  "StatefulSet/api-db/app",
];
