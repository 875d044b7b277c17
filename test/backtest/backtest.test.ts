import { beforeAll, describe, expect, it } from "vitest";
import { flat } from "../../src/demo/simulator/shapes.ts";
import { DAY } from "../../src/lib/time.ts";
import { Mi } from "../../src/model/quantity.ts";
import { krrFormula, vpaFormula } from "../../src/pipeline/backtest/formulas.ts";
import { daily, spec, timelineOf } from "../analyzer/workloads.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app, once } from "../support/shapes.ts";
import { freshStoreArgs } from "../support/stores.ts";

describe("the other tools' formulas", () => {
  it("KRR takes p95 of CPU and the peak of 14 days + 15%", () => {
    const memory = (t) => ({ [-15 * DAY]: 9000, [-13 * DAY]: 1000 })[t] ?? 200;
    const values = krrFormula(timelineOf({ cpu: daily(0.25, 0.5, 0.06), memory }, 16));
    expect(values).toEqual(spec(0.5, null, 1150, 1150));
  });

  it("VPA forgets a peak within days, and keeps the limit's ratio", () => {
    const withPeak = (day) =>
      vpaFormula(timelineOf({ cpu: 1, memory: (t) => (t === day * DAY ? 2000 : 500) }), spec(1, null, 100, 300), 1);
    // The end of a histogram bucket is up to 5%, and the first bucket, above the value.
    const nearly = (value) => expect.toSatisfy((found) => found >= value * 1.15 && found <= value * 1.15 * 1.07);
    expect(withPeak(-1)).toMatchObject({ cpuRequestCores: nearly(1), memoryRequestBytes: nearly(2000 * Mi) });
    expect(withPeak(-4)).toMatchObject({ memoryRequestBytes: nearly(500 * Mi), memoryLimitBytes: nearly(1500 * Mi) });
  });
});

describe("rightsizer backtest", () => {
  const backtest = async (prometheus, ...args) =>
    runCli(["backtest", ...prometheus.args, ...(await freshStoreArgs()), ...args]);
  const deployment = (name, container, more = {}) => ({
    namespace: "shop",
    name,
    containers: [app(container)],
    ...more,
  });
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

  beforeAll(async () => {
    const workloads = [
      deployment("calm", { memory: flat(500 * Mi, 0) }, { replicas: 2 }),
      deployment("surprise", {
        memory: once(-2 * DAY, 2000 * Mi, flat(500 * Mi, 0)),
        cpu: (at) => (at.t > -3.5 * DAY ? 1 : 0.2),
      }),
      deployment("young", {}, { from: -9 * DAY, namespace: "new" }),
      deployment("younger", {}, { from: -3 * DAY, namespace: "newer" }),
    ];
    prometheus = await startPrometheus({ days: 14, workloads, install: { scrape: 120 } });
  });

  it("scores the advice of a week ago on what followed", async () => {
    const { totals, items, skipped } = JSON.parse((await backtest(prometheus, "--output", "json")).stdout);
    expect(items.map((item) => [item.name, item.scores.rightsizer.breached])).toEqual([
      ["calm", false],
      ["surprise", true],
    ]);
    expect(skipped).toEqual({ shortHistory: 1, withheld: 0, noUsageSince: 0 });
    expect(totals.current).toMatchObject({ limitBreaches: 0, reservedCpuCores: 9, timeAboveCpuRequest: 0 });
    expect(totals.rightsizer).toMatchObject({
      limitBreaches: 1,
      reservedMemoryBytes: 3 * 576 * Mi,
      memoryLimitBytes: 3 * 640 * Mi,
    });
    expect(totals.rightsizer.timeAboveCpuRequest).toBeCloseTo(0.25, 2);
  });

  it("prints a table that names the breaches", async () => {
    const { stdout } = await backtest(prometheus);
    expect(stdout).toMatch(/Memory limit breaches +0 +1 +1 +1\n/);
    expect(stdout).toContain("shop/surprise (app): limit 640Mi, peak 2000Mi");
  });

  it.each([
    ["new", /needs 13 days.*goes back 9 days.*Missing: 4 days\. Try --holdout [23]d/],
    ["newer", /goes back 3 days.*Missing: 10 days\. Come back/],
  ])("says how much history namespace %s lacks", async (namespace, message) => {
    const result = await backtest(prometheus, "--namespace", namespace);
    expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
  });
});
