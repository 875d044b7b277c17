import { beforeAll, describe, expect, test } from "vitest";
import { every, flat, limitRange } from "../../src/demo/simulator/shapes.ts";
import { DAY, HOUR } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import { RESOURCE_FIELDS, sizeOf } from "../../src/model/resources.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";
import { newEngine, scan } from "../collector/harness.ts";
import { ALLOW_LISTS } from "../support/allow-lists.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { inTurn, intercepting, type Reshape, replacing } from "../support/reshape.ts";
import { app, daily, ROOMY } from "../support/shapes.ts";
import {
  type Case,
  crashes,
  expectExplained,
  guaranteed,
  HEALTH,
  holdsOf,
  runs,
  scenarioOf,
  WITH_SIDECAR,
} from "./cases.ts";

const killed = [{ t: -2 * DAY, reason: "OOMKilled" }];
const FLEET: Record<string, Case> = {
  plain: {},
  killed: { app: { restarts: killed } },
  "killed-before-a-rollout": { rollouts: [-2 * DAY + HOUR], app: { restarts: killed } },
  "killed-before-the-window": { app: { restarts: [{ t: -7.5 * DAY, reason: "OOMKilled" }] } },
  "exit-137": { app: { restarts: crashes([-2 * DAY], { exitCode: 137 }) } },
  "sidecar-killed": { beside: [app({ name: "proxy", type: "sidecar", restarts: killed })] },
  "job-killed": { kind: "CronJob", pods: runs((run) => (run === 8 ? "OOMKilled" : undefined)) },
  evicted: { ...HEALTH["evicted-thrice"], app: { memory: daily(300 * Mi, 5 * Gi, 0.02) } },
  "with-sidecar": WITH_SIDECAR,
  throttled: {
    app: { cpu: flat(0.4), throttled: flat(0.6), resources: { ...ROOMY, cpuRequest: 1, cpuLimit: 1.5 } },
    objects: (namespace) => limitRange(namespace, "Container", "cpu", { default: 0.25 }),
  },
  "throttled-guaranteed": {
    rollouts: [-3 * DAY],
    app: { cpu: flat(0.4), throttled: flat(0.6), resources: guaranteed(1.5, Gi) },
  },
  "at-its-minimum": {
    replicas: 3,
    hpa: { name: "front", target: 40, min: 3, max: 9 },
    app: { cpu: flat(0.35), resources: { ...ROOMY, cpuRequest: 1 } },
    neighbours: [{ name: "singleton", containers: [app()] }],
  },
  "scaled-by-memory": {
    replicas: 2,
    hpa: { metric: "memory", target: 50, min: 2, max: 9 },
    app: { memory: flat(450 * Mi), resources: { ...ROOMY, memoryRequest: Gi } },
  },
  "scaled-daily": {
    pods: [{ from: -9 * DAY }, ...every(DAY, -7.6 * DAY).map((from) => ({ from, until: from + 6 * HOUR, replica: 1 }))],
    hpa: { target: 40, min: 1, max: 9 },
    app: { cpu: flat(0.35), resources: { ...ROOMY, cpuRequest: 1 } },
  },
};

const without = (dropped: RegExp) => ({ test: (name: string) => !dropped.test(name) });
const CLUSTERS = {
  whole: without(/^$/),
  ...ALLOW_LISTS,
  "no-reasons": without(/terminated_|oom_events/),
  "no-restarts": without(/terminated_|oom_events|restarts_total/),
  "no-exit-codes": without(/exitcode/),
  "no-throttling": without(/cfs_/),
  "no-hpa-targets": without(/autoscaler_(info|spec_target)/),
  "reasons-since-yesterday": without(/^$/),
  "no-hpa-info": without(/autoscaler_info/),
};
type Cluster = keyof typeof CLUSTERS;

describe("of one fleet in clusters that keep different series", () => {
  let items: Recommendation[];
  const itemsIn = (cluster: Cluster, namespace?: string): Recommendation[] =>
    items.filter((item) => item.cluster === cluster && (!namespace || item.namespace === namespace));

  beforeAll(async () => {
    const scenario = scenarioOf(FLEET, { copies: Object.keys(CLUSTERS).map((cluster) => ({ cluster })) });
    const ofCase: Reshape = (series) => FLEET[series.labels.namespace ?? ""]?.reshape?.(series) ?? [series];
    const filter: Reshape = (series) => (CLUSTERS[series.labels.cluster as Cluster].test(series.name) ? [series] : []);
    const lately = replacing(/status_terminated_reason/, { cluster: "reasons-since-yesterday" }, (series) =>
      (series.times[0] as number) > -DAY ? [series] : [],
    );
    const install = { ...scenario.install, intercept: intercepting(inTurn(ofCase, filter, lately)) };
    ({ items } = await scan(await newEngine(), await startPrometheus({ ...scenario, install })));
  });

  test.each(Object.keys(CLUSTERS) as Cluster[])("%s cuts no value further than all series allow", (cluster) => {
    const seeing = new Map(itemsIn("whole").map((item) => [`${item.namespace}/${item.name}/${item.container}`, item]));
    const cutFurther = itemsIn(cluster).flatMap((item) => {
      const key = `${item.namespace}/${item.name}/${item.container}`;
      const { current, recommended } = seeing.get(key) as Recommendation;
      return RESOURCE_FIELDS.filter((field) => {
        const least = Math.min(sizeOf(field, current[field]), sizeOf(field, (recommended ?? current)[field]));
        return sizeOf(field, (item.recommended ?? current)[field]) < least;
      }).map((field) => `${key} ${field}`);
    });
    expect(cutFurther).toEqual([]);
    expect(new Set(itemsIn(cluster).map(({ namespace }) => namespace)).size).toBe(Object.keys(FLEET).length);
    for (const item of itemsIn(cluster)) expectExplained(item);
  });

  test("what nothing hidden could endanger is cut as before", () => {
    for (const cluster of Object.keys(CLUSTERS) as Cluster[]) {
      if (cluster === "no-restarts") continue;
      expect
        .soft(itemsIn(cluster, "plain")[0]?.recommended, cluster)
        .toEqual(itemsIn("whole", "plain")[0]?.recommended);
      // OpenShift's list has no series of native sidecars, so nothing accounts for that part of the pod's memory.
      const unexplained = cluster === "openshift" ? { app: ["pod-memory"] } : {};
      expect.soft(holdsOf(itemsIn(cluster, "with-sidecar")), cluster).toEqual(unexplained);
      expect.soft(holdsOf(itemsIn(cluster, "at-its-minimum")), cluster).not.toHaveProperty("singleton");
    }
  });

  test.each(Object.keys(ALLOW_LISTS) as Cluster[])(
    "under the allow-list of %s, each guard says that it is blind",
    (cluster) => {
      expect(holdsOf(itemsIn(cluster, "job-killed"))).toEqual({ app: ["kills-unseen"] });
      expect(holdsOf(itemsIn(cluster, "at-its-minimum"))).toEqual({ app: ["hpa-unknown"] });
      const [throttled] = itemsIn(cluster, "throttled");
      expect(throttled?.recommended?.cpuLimitCores).toBeGreaterThan(1.5);
      expect(throttled?.findings.map(({ code }) => code)).toContain("limit-range-unseen");
    },
  );

  test("another cluster's allow-list holds nothing", () => {
    const codes = itemsIn("whole").flatMap(({ findings }) => findings.map(({ code }) => code));
    expect(codes.filter((code) => /unseen|unknown/.test(code))).toEqual([]);
  });
});

test.each([
  [
    "Google's filter, which keeps every series of a pod, hides LimitRanges",
    { project_id: "shop", location: "eu" },
    expect.any(Number),
  ],
  ["elsewhere, the same series mean that there are none", {}, null],
])("%s", async (_, labels, cpuLimitCores) => {
  const limited = { app: FLEET.throttled?.app };
  const server = await startPrometheus(scenarioOf({ limited }, { relabel: (_name, own) => ({ ...own, ...labels }) }));
  const { items } = await scan(await newEngine(), server);
  expect(items[0]?.recommended).toMatchObject({ cpuLimitCores });
});
