import { beforeAll, describe, expect, test } from "vitest";
import type { Install } from "../../src/demo/simulator/scenario.ts";
import { DAY, HOUR } from "../../src/lib/time.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";
import { expectReproduced, newEngine, scan } from "../collector/harness.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { hasVictoriaMetrics } from "../support/victoria-metrics.ts";
import { type Case, END, expectCase, HEALTH, PICTURE, SAMPLES, SEASONS, scenarioOf } from "./cases.ts";

const WEEK = { ...HEALTH, ...SAMPLES, ...PICTURE };

function verdicts(items: readonly Recommendation[]): object {
  return Object.fromEntries(
    items.map(({ namespace, name, container, recommended, holds, findings }) => [
      `${namespace}/${name}/${container}`,
      {
        recommended,
        holds: holds.map(({ code, fields }) => `${code} ${fields}`),
        findings: findings.map(({ message }) => message),
      },
    ]),
  );
}

describe("over a week", () => {
  let server: TestPrometheus;
  let items: Recommendation[];
  beforeAll(async () => {
    server = await startPrometheus(scenarioOf(WEEK));
    ({ items } = await scan(await newEngine(), server));
  });

  test.each(Object.entries(WEEK))("%s", (namespace, expected) => expectCase(items, namespace, expected));

  test("an item's queries add up the series of each core", async () => {
    await expectReproduced(server, items.find(({ namespace }) => namespace === "one-series-a-core") as Recommendation);
  });

  test("a scan of some namespaces says the same of them", async () => {
    const namespaces = ["evicted-thrice", "half-the-runs-fail", "healthy", "sidecar-loops", "slow-start"];
    const scoped = await scan(await newEngine(), server, { namespaces });
    expect(scoped.items).toEqual(items.filter(({ namespace }) => namespaces.includes(namespace)));
  });

  test("a window collected in pieces gives the same advice", async () => {
    const engine = await newEngine();
    const times = [-3 * DAY + 5 * 60, -2 * DAY + HOUR, -DAY, -10 * HOUR, -9 * HOUR, -HOUR];
    for (const t of times) await scan(engine, server, { at: END + t });
    expect(verdicts((await scan(engine, server)).items)).toEqual(verdicts(items));
  });
});

test("over a month, only a week far quieter than the others holds anything", async () => {
  const { items } = await scan(await newEngine(), await startPrometheus(scenarioOf(SEASONS, {}, 30)));
  for (const [namespace, expected] of Object.entries(SEASONS)) expectCase(items, namespace, expected);
});

const INSTALLS: Record<string, Install & { backend?: "victoriametrics" }> = {
  "exported labels and two scrapes": { honorLabels: false, copies: [{}, { service: "leftover" }] },
  ...(hasVictoriaMetrics && {
    "VictoriaMetrics and no cgroup ids": {
      backend: "victoriametrics",
      relabel: (name, labels) => ({ ...labels, id: "", ...(name.startsWith("container_") && { name: "" }) }),
    },
  }),
};

/** One of each way in which the collector reads evidence. */
const READINGS = [
  "healthy",
  "loop-since-yesterday",
  "one-crash-under-each-uid",
  "two-node-reboots",
  "exit-137",
  "worker-killed",
  "evicted-thrice",
  "never-ready",
  "half-the-runs-fail",
  "one-run-fails",
  "peak-between-scrapes",
  "orphaned-volume",
  "one-series-a-core",
  "slow-start",
  "light-start",
  "resize-refused",
  "pod-level-request",
  "hpa-on-an-operator",
];

test.each(Object.entries(INSTALLS))("with %s, the holds are the same", async (_, install) => {
  const cases = Object.fromEntries(READINGS.map((name) => [name, WEEK[name] as Case]));
  const { items } = await scan(await newEngine(), await startPrometheus(scenarioOf(cases, install)));
  for (const [namespace, expected] of Object.entries(cases)) expectCase(items, namespace, expected);
});
