import { describe, expect, it } from "vitest";
import { DAY, HOUR, STEP, WEEK } from "../../src/lib/time.ts";
import { GUARD_SERIES } from "../../src/model/blind-spots.ts";
import { Mi } from "../../src/model/quantity.ts";
import {
  advise,
  advisePod,
  codesOf,
  daily,
  hpa,
  messageOf,
  NODES,
  once,
  QUICK_START,
  ROOMY,
  spec,
} from "./workloads.ts";

const valuesOf = (advice) => advice.recommended;
const holdsOf = (advice) => Object.fromEntries(advice.holds.map(({ code, fields }) => [code, fields]));
const USUAL = spec(0.225, null, 320, 384);
const REQUESTS_AND_LIMIT = ["cpuRequestCores", "memoryRequestBytes", "memoryLimitBytes"];
const inHours =
  (times, count = 1) =>
  (t) =>
    times.includes(t) ? count : 0;
const everyDay = (value) => (t) => (t % DAY === 0 ? value : undefined);
const THREE_DAYS = [-5 * DAY, -3 * DAY, -DAY];

describe("was it healthy?", () => {
  it.each([
    ["three crashes", { hourly: { restarts: inHours(THREE_DAYS) } }, {}],
    ["a crash loop", { hourly: { crashLoopingPods: inHours([-DAY, -DAY + HOUR]) } }, {}],
    ["failed runs", { starts: THREE_DAYS, hourly: { failedPods: inHours([-DAY]) } }, { kind: "CronJob" }],
    ["new containers in old pods, with no counter", { starts: THREE_DAYS }, { blindSpots: ["restarts"] }],
  ])("lowers nothing after %s", (_, container, workload) => {
    const advice = advise(container, workload);
    expect([valuesOf(advice), holdsOf(advice)]).toEqual([ROOMY, { restarting: REQUESTS_AND_LIMIT }]);
  });

  it.each([
    ["two crashes", { hourly: { restarts: inHours([-DAY], 2) } }],
    ["three crashes among twenty replicas", { replicas: 20, hourly: { restarts: inHours(THREE_DAYS) } }],
    ["one sample that is not ready", { hourly: { anyReady: (t) => everyDay(Number(t !== -DAY))(t) } }],
  ])("holds nothing for %s", (_, container) => {
    expect(advise(container)).toMatchObject({ recommended: USUAL, holds: [], findings: [] });
  });

  it("still raises what is too low, and adds no limit", () => {
    const sick = { cpu: 1, hourly: { restarts: inHours(THREE_DAYS) }, resources: spec(0.5, null, 1024, null) };
    expect(valuesOf(advise(sick))).toEqual(spec(1.1, null, 1024, null));
  });

  it("holds a Job's memory after one failed run, whose exit code is never exported", () => {
    const job = {
      starts: Array.from({ length: 20 }, (_, run) => -run * 6 * HOUR),
      hourly: { failedPods: inHours([-DAY]) },
    };
    expect(valuesOf(advise(job, { kind: "CronJob" }))).toEqual(spec(0.225, null, 4096, 8192));
  });

  it("holds a whole pod that one container keeps from being ready", () => {
    const items = advisePod({ containers: [{ hourly: { anyReady: everyDay(0) } }, { name: "log" }] });
    expect(items.map(valuesOf)).toEqual([ROOMY, ROOMY]);
    expect(messageOf(items[1], "not-ready")).toMatch(/container app was not ready in any pod in 100%/);
  });

  it.each([
    ["exit-137", { hourly: { restarts: inHours([-DAY]), restartsAfterSigkill: inHours([-DAY]) } }],
    ["evicted", { evictions: [-DAY] }],
  ])("holds only memory for %s", (code, container) => {
    const advice = advise(container);
    expect([valuesOf(advice), codesOf(advice)]).toEqual([spec(0.225, null, 4096, 8192), [code]]);
  });
});

describe("are the samples true?", () => {
  it.each([
    ["CPU above any node", { cpu: once(-DAY, 36_000, 0.2) }],
    ["memory above any node", { memory: once(-DAY, 1e6, 300) }],
    ["memory that is infinite as stored", { memory: once(-DAY, 1e300, 300) }],
    ["memory above the limit then in force", { memory: once(-DAY, 20_000, 300), specs: [[-8 * DAY, ROOMY]] }],
    ["an absurd peak before the window", { peaks: [[-10 * DAY, 1e9]] }],
    ["two days of zeros", { cpu: (t) => (t < -5 * DAY ? 0 : 0.2), memory: (t) => (t < -5 * DAY ? 0 : 300) }],
  ])("leaves out %s", (_, container) => {
    const advice = advise(container, { nodeSizes: NODES });
    expect([valuesOf(advice), codesOf(advice)]).toEqual([USUAL, ["bad-samples"]]);
    expect(advice.meanUsage.cpuCores).toBeLessThan(0.21);
    expect(advice.meanUsage.memoryBytes).toBeLessThan(301 * Mi);
  });

  it("believes a peak from under an earlier, higher limit", () => {
    const resources = spec(3, null, 512, 1024);
    const advice = advise({
      memory: once(-5 * DAY, 4000, 300),
      resources,
      specs: [
        [-8 * DAY, ROOMY],
        [-DAY, resources],
      ],
    });
    expect(advice.recommended.memoryLimitBytes).toBeGreaterThan(4000 * Mi);
  });

  it.each([
    ["zeros", { cpu: 0, memory: 0 }],
    ["figures that never change", { cpu: 0, memory: 1500 }],
  ])("withholds on %s", (_, container) => {
    expect(advise(container)).toMatchObject({ status: "withheld", holds: [{ code: "bad-samples", requests: null }] });
  });

  it("keeps CPU under a counter that moves once an hour, and sizes memory", () => {
    const advice = advise({ cpu: (t) => (t % HOUR === 0 ? 9.6 : 0), memory: daily(290, 300) });
    expect(valuesOf(advice)).toEqual(spec(3, null, 320, 384));
  });

  it("keeps CPU for a small process whose memory grows while its counter stands still", () => {
    expect(valuesOf(advise({ cpu: 0, memory: (t) => 20 + Math.sin(t) }))).toEqual(spec(3, null, 32, 64));
  });

  it("blames no kubelet for runs that work before their first scrape and then wait", () => {
    const starts = Array.from({ length: 7 * 24 }, (_, hour) => -hour * HOUR);
    const advice = advise({ cpu: 0, runs: (t) => t % HOUR === 0, starts }, { kind: "CronJob" });
    expect(codesOf(advice)).not.toContain("bad-samples");
    expect(valuesOf(advice)).toEqual(spec(3, null, 320, 384));
  });

  it("counts kills as a least number where there were more restarts", () => {
    const killed = (restarts) => advise({ kills: [[-HOUR, 8192]], hourly: { restarts: once(0, restarts, 0) } });
    expect(messageOf(killed(1), "oom-killed")).toMatch(/^OOM-killed 1 time /);
    expect(messageOf(killed(4), "oom-killed")).toMatch(/^OOM-killed at least 1 time /);
  });

  it("sizes a small process that truly sleeps", () => {
    expect(valuesOf(advise({ cpu: 0, memory: 0.25 }))).toEqual(spec(0.01, null, 32, 64));
  });
});

describe("is the picture whole?", () => {
  it("covers a high-water mark, but never raises a limit for it, nor takes page cache for it", () => {
    const limitFor = (mark, withCache) =>
      advise({ hourly: { highWaterMark: everyDay(mark * Mi), memoryWithCache: everyDay(withCache * Mi) } }).recommended
        .memoryLimitBytes / Mi;
    // 2000Mi + 25% = 2500Mi
    expect([limitFor(2000, 300), limitFor(8192, 300), limitFor(8000, 7990)]).toEqual([2560, 8192, 384]);
  });

  it("lowers no memory for a container that only a few scrapes caught", () => {
    const caughtEvery = (period) =>
      valuesOf(advise({ cpu: () => null, runs: (t) => t % period === 0 }, { kind: "CronJob" }));
    expect([caughtEvery(DAY), caughtEvery(HOUR)]).toEqual([ROOMY, spec(3, null, 320, 384)]);
  });

  it("covers memory that only the pod shows", () => {
    const valuesFor = (pod) => valuesOf(advise({ hourly: { podMemory: everyDay(pod * Mi) } }));
    expect([valuesFor(1800), valuesFor(301)]).toEqual([spec(0.225, null, 1920, 2304), USUAL]);
  });

  it("tells a memory-backed volume from page cache", () => {
    const full = { memory: 950, rss: 50, resources: spec(1, null, 1024, 1024) };
    expect(advise({ ...full, hourly: { activeFilePeak: 0 } })).toMatchObject({
      recommended: { memoryLimitBytes: 1280 * Mi },
      findings: [],
    });
    expect(codesOf(advise({ ...full, hourly: { activeFilePeak: 890 * Mi } }))).toEqual(["page-cache"]);
  });

  it("lets a start take twice as long at most", () => {
    const service = { cpu: 0.03, resources: spec(4, 4, 384, 384) };
    const limitFor = (container, workload) => advise({ ...service, ...container }, workload).recommended.cpuLimitCores;
    const fractional = { resources: spec(3.5, 3.5, 384, 384) };
    // It waits 60 of its 70 seconds, and 35 core-seconds take another 60 at 583m.
    expect(limitFor(fractional, { start: { seconds: 70, cpuSeconds: { app: 35 } } })).toBe(0.6);
    expect(limitFor(fractional, QUICK_START)).toBe(0.035);
    expect(limitFor({}, {})).toBe(2);
    const halved = spec(2, 2, 384, 384);
    expect(
      limitFor(
        {
          resources: halved,
          specs: [
            [-20 * DAY, service.resources],
            [-10 * DAY, halved],
          ],
        },
        {},
      ),
    ).toBe(2);
  });

  it("prices what the node enforces after a refused resize", () => {
    const [before, asked] = [spec(0.25, null, 320, 384), spec(0.25, null, 16_384, 16_384)];
    const advice = advise({
      resources: asked,
      enforced: { memoryLimitBytes: 384 * Mi },
      specs: [
        [-8 * DAY, before],
        [-DAY, asked],
      ],
    });
    expect([advice.current, advice.status, codesOf(advice)]).toEqual([before, "keep", ["resize-pending"]]);
  });

  it("withholds under pod-level resources", () => {
    const advice = advise({ resources: spec(null, null, null, null) }, { hasPodResources: true });
    expect([advice.status, codesOf(advice)]).toEqual(["withheld", ["pod-resources"]]);
  });

  it("holds requests at the level of the busier weeks, but not for bursts that the window has too", () => {
    const days = Array.from({ length: 20 }, (_, day) => day);
    const highs = days.map((day) => ({ cpuSample: day % 5 === 0 ? 1.5 : 0.2 }));
    const peaks = days.map((day) => [-(8 + day) * DAY, 1200]);
    expect(valuesOf(advise({ highs, peaks }))).toMatchObject({ cpuRequestCores: 1.5, memoryRequestBytes: 1280 * Mi });
    expect(advise({ highs, cpu: daily(0.2, 1.5, 0.08) }).holds).toEqual([]);
  });

  it("lowers nothing for a canary, and sizes office hours the same on every day of the week", () => {
    expect(holdsOf(advise({ runs: daily(false, true, 0.02) }))).toEqual({ "rarely-running": REQUESTS_AND_LIMIT });
    for (let today = 0; today < 7; today++) {
      const runs = (t) => (Math.floor((t + WEEK - STEP) / DAY) + today) % 7 < 5 && daily(false, true, 0.5)(t);
      const advice = advise({ runs, peaks: [[-8 * DAY, 300]] }, { replicas: 0, ...hpa(90, { maxReplicas: 1 }) });
      expect([valuesOf(advice), codesOf(advice)]).toEqual([USUAL, []]);
    }
  });
});

describe("can the guards see?", () => {
  const blindSpots = Object.keys(GUARD_SERIES).filter((spot) => spot !== "restarts");

  it("cuts what no blind guard could concern", () => {
    expect(advise({}, { blindSpots })).toMatchObject({
      recommended: USUAL,
      holds: [],
      findings: [{ code: "limit-range-unseen" }],
    });
  });

  it.each([
    ["a Job's memory", {}, { kind: "CronJob" }, spec(0.225, null, 4096, 8192)],
    [
      "memory after a restart with no reason",
      { highs: [{ restartsWithoutReason: 1 }] },
      {},
      spec(0.225, null, 4096, 8192),
    ],
    ["CPU under a limit", { resources: spec(1, 2, 320, 384) }, {}, spec(1, 2, 320, 384)],
    [
      "a memory request that was passed",
      { memory: once(-DAY, 1500, 300), resources: spec(1, null, 1024, 2304) },
      {},
      spec(0.225, null, 1024, 2304),
    ],
    [
      "requests under an HPA with no target",
      {},
      { autoscalers: [{ name: "web", maxReplicas: 9, targets: [], isUnlinked: true }] },
      spec(3, null, 4096, 4096),
    ],
  ])("holds %s", (_, container, workload, expected) => {
    expect(valuesOf(advise(container, { blindSpots, ...workload }))).toEqual(expected);
  });

  it("raises a throttling limit that a hidden LimitRange would put back", () => {
    const throttled = { throttled: 0.5, resources: spec(0.5, 1, 320, 384) };
    expect(advise(throttled, { blindSpots: ["limit-ranges"] }).recommended.cpuLimitCores).toBe(2);
  });

  it("keeps each container within a target that may be its own", () => {
    const containers = [
      { cpu: 0.57, resources: spec(1, null, 320, 384) },
      { name: "log", cpu: 0.03, resources: spec(1, null, 320, 384) },
    ];
    const autoscalers = hpa(60).autoscalers.map((one) => ({ ...one, mayHideContainer: true }));
    expect(advisePod({ containers, autoscalers }).map((item) => item.recommended.cpuRequestCores)).toEqual([1, 0.05]);
  });
});

describe("a hold", () => {
  it("has a price only once, however many causes it has", () => {
    const advice = advise({ evictions: [-DAY], runs: (t) => t > -3 * DAY });
    expect(advice.holds.map(({ code, requests }) => [code, requests])).toEqual([
      ["evicted", { cpuCores: 0, memoryBytes: (4096 - 320) * Mi }],
      ["short-history", { cpuCores: 3 - 0.225, memoryBytes: 0 }],
    ]);
  });

  it("is not mentioned where usage would lower nothing", () => {
    expect(advise({ resources: USUAL }, { kind: "CronJob", blindSpots: ["job-kills"] })).toMatchObject({
      holds: [],
      findings: [],
    });
  });
});
