import { beforeAll, expect, test } from "vitest";
import type { SimulatedWorkload } from "../../src/demo/simulator/scenario.ts";
import { every, flat } from "../../src/demo/simulator/shapes.ts";
import { DAY, floorTo, HOUR, systemClock } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import type { Prometheus } from "../../src/prometheus/types.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { app, once } from "../support/shapes.ts";
import { newEngine, scan } from "./harness.ts";
import { runs } from "./mixed-cluster.ts";

// Off the hour, so that the window ends in an hour that is not whole.
const end = floorTo(systemClock(), HOUR) - 600;
const raised = (revision: number) => ({
  cpuRequest: 1,
  cpuLimit: revision ? undefined : 2,
  memoryLimit: revision ? 4 * Gi : Gi,
});
const daily = (revision = 0) => runs(DAY, -7.5 * DAY, 900).map((run) => ({ ...run, revision }));
const ancient = { from: -200 * DAY, until: -200 * DAY + 600, listedUntil: 0, killedFor: "OOMKilled" };
const guaranteed = (revision: number) => ({
  cpuRequest: 0.3 + 0.3 * revision,
  cpuLimit: 0.3 + 0.3 * revision,
  memoryRequest: Gi,
  memoryLimit: Gi,
});
const lateRise = (at: { t: number }) => (at.t > -1200 ? 7900 : 2000) * Mi;

const WORKLOADS: Omit<SimulatedWorkload, "namespace">[] = [
  { name: "lingering", kind: "CronJob", pods: [ancient, ...daily(1)], containers: [app({ resources: raised })] },
  {
    name: "zero",
    kind: "StatefulSet",
    pods: [
      { from: -9 * DAY, until: -DAY },
      { from: -DAY, until: -8 * HOUR, revision: 1 },
    ],
    containers: [app({ resources: raised })],
  },
  {
    name: "by-day",
    kind: "StatefulSet",
    pods: every(DAY, -8 * DAY - 2 * HOUR).map((from) => ({ from, until: from + 10 * HOUR })),
    containers: [app()],
  },
  {
    name: "dying",
    kind: "CronJob",
    pods: [
      ...runs(DAY, -7.5 * DAY, 900, -2 * DAY),
      ...runs(DAY, -1.5 * DAY, 2).map((run) => ({ ...run, revision: 1, killedFor: "OOMKilled" })),
    ],
    containers: [app({ resources: (revision) => ({ memoryLimit: revision ? 64 * Mi : Gi }) })],
  },
  { name: "java", kind: "CronJob", pods: daily(), containers: [app({ exports: ["jvm_memory_used_bytes"] })] },
  { name: "relieved", rollouts: [-7.5 * DAY], containers: [app({ cpu: flat(0.15), resources: guaranteed })] },
  { name: "rising", containers: [app({ memory: lateRise })] },
];

let server: TestPrometheus;
let cold: Awaited<ReturnType<typeof scan>>;

beforeAll(async () => {
  server = await startPrometheus({
    end,
    workloads: WORKLOADS.map((w) => ({ namespace: "shop", ...w })),
    install: { scrape: 60 },
  });
  cold = await scan(await newEngine(), server);
});

test("the spec is that of the pod that ran last, not of one that lingers or had the same name", () => {
  expect(cold.item("lingering").current.memoryLimitBytes).toBe(4 * Gi);
  expect(cold.item("zero").current).toMatchObject({ cpuLimitCores: null, memoryLimitBytes: 4 * Gi });
  expect(cold.item("dying").current.memoryLimitBytes).toBe(64 * Mi);
});

test("a kill from before the oldest sample is not taken for a new one", () => {
  expect(cold.history("lingering").kills).toEqual([]);
});

test("a JVM is known while it is idle", () => {
  expect(cold.item("java").recommended?.memoryLimitBytes).toBe(8 * Gi);
});

test("a first scan does not undo a CPU limit that was raised before the window", () => {
  expect(cold.item("relieved").recommended?.cpuLimitCores).toBe(0.6);
});

test("a rise that RSS has not been fetched for yet is not taken for page cache", () => {
  expect(cold.item("rising").recommended?.memoryLimitBytes).toBeGreaterThan(9 * Gi);
});

test("earlier and later scans on one store give what a cold scan gives", async () => {
  const engine = await newEngine();
  for (const ago of [60 * HOUR, 30 * HOUR]) await scan(engine, server, { at: end - ago });
  expect((await scan(engine, server)).items).toEqual(cold.items);
  const at = end - 5 * HOUR;
  expect((await scan(engine, server, { at })).items).toEqual((await scan(await newEngine(), server, { at })).items);
});

test("usage from an outage of kube-state-metrics is collected once its pods have owners", async () => {
  const spiking = app({ memory: once(-69 * HOUR, 2000 * Mi, flat(300 * Mi)) });
  const workloads = [{ namespace: "shop", name: "web", rollouts: [-70 * HOUR], containers: [spiking] }];
  const during = await startPrometheus({ end, workloads, install: { scrape: 120 } });
  const engine = await newEngine();
  const outageStart = end - 72 * HOUR;
  const faults = hideExporterAfter(outageStart);
  expect((await scan(engine, during, { at: end - 60 * HOUR, faults })).collection.stateAt).toBe(outageStart);
  expect((await scan(engine, during)).item("web").observed.memoryPeakBytes).toBe(2000 * Mi);
});

const hideExporterAfter =
  (time: number) =>
  (real: Prometheus): Partial<Prometheus> => ({
    query: async (promql, at) => (promql.includes("kube_") && at > time ? [] : real.query(promql, at)),
    series: async (selectors, { start, end }) =>
      start < time ? real.series(selectors, { start, end: Math.min(end, time) }) : [],
    async queryRange(promql, grid) {
      const series = await real.queryRange(promql, grid);
      if (!promql.includes("kube_")) return series;
      for (const { values } of series)
        values.fill(Number.NaN, Math.max(0, Math.floor((time - grid.start) / grid.step)));
      return series.filter(({ values }) => values.some((value) => !Number.isNaN(value)));
    },
  });
