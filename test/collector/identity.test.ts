import { expect, test } from "vitest";
import { freePort } from "../../src/demo/server-process.ts";
import type { Scenario } from "../../src/demo/simulator/scenario.ts";
import { flat } from "../../src/demo/simulator/shapes.ts";
import { DAY, floorTo, STEP, systemClock } from "../../src/lib/time.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";
import { newEngine, scan } from "./harness.ts";

const end = floorTo(systemClock(), STEP);
// A StatefulSet's pods have the same names in both clusters.
const cluster = (seed: number, cpu: number, more: Partial<Scenario> = {}): Scenario => ({
  seed,
  end,
  install: { scrape: 120 },
  workloads: [
    { namespace: "shop", name: "db", kind: "StatefulSet", replicas: 2, containers: [app({ cpu: flat(cpu, 0) })] },
  ],
  ...more,
});

async function scanner(sourceName?: string) {
  const [engine, port] = [await newEngine(), await freePort()];
  return async (scenario: Scenario, at: number) => {
    const server = await startPrometheus(scenario, { port });
    const { item, collection } = await scan(engine, server, { at, source: { sourceName } });
    await server.stop();
    return { id: collection.sourceId, p90: Number(item("db").observed.cpuP90Cores?.toFixed(2)) };
  };
}

test.each([undefined, "prod"])("two clusters behind one URL never mix (name: %s)", async (name) => {
  const scanOf = await scanner(name);
  const first = await scanOf(cluster(1, 2), end - DAY);
  const second = await scanOf(cluster(2, 0.1), end - DAY / 2);
  const back = await scanOf(cluster(1, 2), end);
  expect([first.p90, second.p90, back.p90]).toEqual([2, 0.1, 2]);
  expect(second.id).not.toBe(first.id);
  expect(back.id).toBe(first.id);
});

test("when the server no longer has the time stored last, a pod that lived on shows the same cluster", async () => {
  const scanOf = await scanner();
  const first = await scanOf(cluster(1, 2), end - 3 * DAY);
  expect(await scanOf(cluster(2, 0.1, { days: 2 }), end)).toMatchObject({ p90: 0.1 });
  expect(await scanOf(cluster(1, 2, { days: 2 }), end)).toEqual(first);
});

test("a cluster whose pods were all replaced is still the same", async () => {
  const scanOf = await scanner();
  const rolled = cluster(1, 2, {
    workloads: [{ namespace: "shop", name: "db", rollouts: [-DAY], containers: [app()] }],
  });
  expect((await scanOf(rolled, end - 2 * DAY)).id).toBe((await scanOf(rolled, end)).id);
});
