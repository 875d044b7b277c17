// Applies the advice every week to workloads whose usage reacts to it.
import { describe, expect, it } from "vitest";
import { DAY, WEEK } from "../../src/lib/time.ts";
import { Mi } from "../../src/model/quantity.ts";
import { advise, daily, hpa, quota, spec } from "./workloads.ts";

const limitMi = (resources) => (resources.memoryLimitBytes ?? Infinity) / Mi;
const killedIf = (isKilled, resources) => ({ failed: isKilled, kills: isKilled ? [[-DAY, limitMi(resources)]] : [] });

const jvm = (liveHeap) => (resources) => ({
  image: "eclipse-temurin:21",
  memory: 0.85 * limitMi(resources),
  ...killedIf(0.75 * limitMi(resources) < liveHeap, resources),
});

const database = (resources) => ({
  memory: 0.98 * limitMi(resources),
  rss: 1500,
  ...killedIf(limitMi(resources) < 1600, resources),
});

function autoscaled(resources) {
  const demand = daily(1.2, 6, 0.4);
  const replicas = (t) => Math.min(12, Math.max(2, Math.ceil(demand(t) / (0.6 * resources.cpuRequestCores))));
  return { replicas, cpu: (t) => demand(t) / replicas(t), failed: 6 / 12 > resources.cpuRequestCores };
}

// It averages `mean` cores, in bursts that need `burst`.
const bursty = (mean, burst) => (resources) => {
  const limit = resources.cpuLimitCores ?? Infinity;
  return { cpu: Math.min(mean, limit), throttled: limit < burst ? 0.4 : 0, failed: limit < burst };
};

const spiky = (resources) => ({ memory: 200, ...killedIf(limitMi(resources) < 390, resources) });

// It waits 20 seconds and computes for `cpuSeconds`. Its liveness probe allows twice what a start takes on `cores`.
const slowStarter = (cpuSeconds, cores, isReadyTimeKept) => (resources) => {
  const secondsAt = (limit) => 20 + cpuSeconds / Math.min(2, limit ?? 2);
  const seconds = secondsAt(resources.cpuLimitCores);
  if (seconds > 2 * secondsAt(cores)) return { ...CRASH_LOOP, cpu: resources.cpuLimitCores, failed: true };
  return {
    cpu: 0.03,
    failed: false,
    facts: isReadyTimeKept ? { start: { seconds, cpuSeconds: { app: cpuSeconds } } } : {},
  };
};

const CRASH_LOOP = { cpu: 0.02, memory: 45, hourly: { restarts: 6, crashLoopingPods: 1 } };
// A bad release loops for three weeks. Once that is mended, it needs what it always did.
const looping = (resources, week) => ({
  ...(week <= 3 ? CRASH_LOOP : { cpu: 0.6, memory: 1500 }),
  failed: limitMi(resources) < 1500 || resources.cpuRequestCores < 0.6,
});

const CASES = [
  ["a slow starter with a liveness probe", slowStarter(100, 1.5, true), spec(1.5, 1.5, 1024, 1024)],
  ["a slow starter with cores to spare", slowStarter(12, 7.5, true), spec(7.5, 7.5, 1024, 1024)],
  ["a slow starter whose start is not on record", slowStarter(100, 1.5, false), spec(1.5, 1.5, 1024, 1024)],
  ["a crash loop", looping, spec(2, null, 2048, 4096)],
  ["a JVM with room", jvm(1000), spec(2, null, 512, 4096)],
  ["a JVM that is killed", jvm(1100), spec(2, null, 512, 1024)],
  ["a database whose cache fills its limit", database, spec(2, null, 512, 8192)],
  ["a Guaranteed database", database, spec(2, 2, 4096, 4096)],
  ["an HPA with large pods", autoscaled, spec(8, null, 1024, 2048), hpa(60, { maxReplicas: 12 })],
  ["an HPA that runs out of replicas", autoscaled, spec(0.25, null, 1024, 2048), hpa(60, { maxReplicas: 12 })],
  ["a throttled service", bursty(0.8, 1.5), spec(0.1, 0.2, 512, 1024)],
  [
    "a throttled service under a quota",
    bursty(0.8, 1.5),
    spec(0.1, 0.2, 512, 1024),
    { quotas: quota("limits.cpu", 50, 1) },
  ],
  ["a bursty Guaranteed service", bursty(0.3, 1.5), spec(4, 4, 512, 512)],
  ["a spike between scrapes that kills", spiky, spec(1, null, 512, 2048)],
];

describe.each(CASES)("%s", (_, react, initial, workload = {}) => {
  it("settles within three changes, and never returns to a value that failed", () => {
    const past = { kills: [], peaks: [], specs: [[-WEEK, initial]] };
    const failures = [];
    let resources = initial;
    let changes = 0;
    for (let week = 1; week <= 12; week++) {
      const { failed, kills = [], facts, ...usage } = react(resources, week);
      past.kills.push(...kills);
      const advice = advise({ ...usage, ...past, resources }, { ...workload, ...facts });
      if (failed) failures.push(resources);
      if (advice.status === "resize") {
        changes++;
        resources = advice.recommended;
        past.specs.push([0, resources]);
        expect(failures).not.toContainEqual(resources);
      }
      past.peaks.push([0, advice.observed.memoryPeakBytes / Mi]);
      for (const event of Object.values(past).flat()) event[0] -= WEEK;
    }
    expect(changes).toBeLessThanOrEqual(3);
    expect(react(resources, 13).failed).toBe(false);
  });
});
