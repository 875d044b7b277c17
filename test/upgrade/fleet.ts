// The cluster behind the stores in 0.1.0/. A change here needs new fixtures.
import type { Scenario, SimulatedWorkload } from "../../src/demo/simulator/scenario.ts";
import { flat } from "../../src/demo/simulator/shapes.ts";
import { DAY, fromIso, HOUR, MINUTE, WEEK } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";

export const FIRST_REPORT = fromIso("2026-03-02T09:00:00Z");
export const SECOND_REPORT = FIRST_REPORT + WEEK;
/** When the released version last collected. Prometheus has two more days. */
export const STOPPED = SECOND_REPORT + 2 * HOUR;
export const END = STOPPED + 2 * DAY;

const CUT = FIRST_REPORT + DAY + 10 * MINUTE - END;
const ROOMY = { cpuRequest: 3, memoryRequest: 4 * Gi, memoryLimit: 8 * Gi };
const ADVISED = { cpuRequest: 0.225, memoryRequest: 320 * Mi, memoryLimit: 384 * Mi };

const app = { name: "app", cpu: flat(0.2, 0), memory: flat(300 * Mi, 0), resources: ROOMY };
const adopting = { ...app, resources: (revision: number) => (revision === 0 ? ROOMY : ADVISED) };
const killed = { ...adopting, restarts: [{ t: CUT + 2 * DAY, reason: "OOMKilled" }] };
const init = { ...app, name: "setup", type: "init" as const, seconds: 5 };

const workloads: Omit<SimulatedWorkload, "namespace">[] = [
  { name: "checkout", labels: { team: "payments" }, replicas: 2, rollouts: [CUT], containers: [adopting] },
  { name: "search", rollouts: [CUT], containers: [killed] },
  { name: "retired", rollouts: [CUT], until: CUT + 4 * DAY, containers: [killed] },
  { name: "ledger", labels: { team: "payments" }, containers: [app] },
  { name: "archive", containers: [app, { ...app, name: "exporter" }] },
  { name: "equal-init", replicas: 2, containers: [app, init] },
  { name: "larger-init", containers: [app, { ...init, resources: { cpuRequest: 4, memoryRequest: Gi } }] },
  { name: "smaller-init", containers: [app, { ...init, resources: { cpuRequest: 1, memoryRequest: Gi } }] },
  { name: "starved", containers: [{ ...app, resources: { cpuRequest: 0.05, memoryRequest: 64 * Mi } }] },
];

export const scenario: Scenario = {
  end: END,
  days: 17,
  install: { scrape: 120 },
  workloads: workloads.map((workload) => ({ namespace: "shop", ...workload })),
};
