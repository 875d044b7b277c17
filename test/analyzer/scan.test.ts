// Rules in combination, on usage that went through a real Prometheus and the collector.
import { beforeAll, describe, expect, it } from "vitest";
import { every, flat, limitRange } from "../../src/demo/simulator/shapes.ts";
import { DAY, HOUR } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app, daily } from "../support/shapes.ts";
import { freshStoreArgs } from "../support/stores.ts";
import { codesOf } from "./workloads.ts";

const guaranteed = (cores, bytes) => ({ cpuRequest: cores, cpuLimit: cores, memoryRequest: bytes, memoryLimit: bytes });
const nightlyRuns = every(DAY, -7.5 * DAY).map((from, i) => ({
  from,
  until: from + 900,
  listedUntil: from + HOUR,
  ...(i === 5 && { killedFor: "OOMKilled" }),
}));
const dayShift = every(DAY, -8 * DAY).flatMap((from) =>
  [1, 2].map((replica) => ({ from, until: from + 8 * HOUR, replica })),
);

const WORKLOADS = [
  {
    name: "killed-job",
    kind: "CronJob",
    pods: nightlyRuns,
    containers: [app({ resources: { cpuRequest: 1, memoryRequest: 512 * Mi, memoryLimit: Gi } })],
  },
  {
    name: "meshed",
    hpa: { target: 50, min: 1, max: 5 },
    containers: [app({ cpu: flat(0.3) }), app({ name: "mesh", type: "sidecar", cpu: flat(0.1) })],
  },
  {
    name: "full",
    hpa: { target: 60, min: 1, max: 3 },
    pods: [{ from: -9 * DAY }, ...dayShift],
    containers: [
      app({ cpu: daily(0.3, 0.9, 1 / 3), resources: { cpuRequest: 0.5, memoryRequest: Gi, memoryLimit: 2 * Gi } }),
    ],
  },
  {
    name: "guaranteed",
    rollouts: [-3 * DAY],
    containers: [
      app({ name: "migrate", type: "init", seconds: 200, resources: guaranteed(1, Gi) }),
      app({ throttled: () => 0.3, resources: guaranteed(0.5, Gi) }),
    ],
  },
  {
    name: "leaky",
    replicas: 2,
    rollouts: [-4 * DAY],
    containers: [app({ memory: (at) => flat((400 + (80 * at.age) / DAY) * Mi, 0.1)(at) })],
  },
  { name: "sawtooth", containers: [app({ memory: (at) => (300 + (400 * (at.age % (1.5 * DAY))) / DAY) * Mi })] },
  {
    name: "slow-starter",
    rollouts: [-5 * DAY + 200, -2 * DAY + 20],
    readyAfter: 100,
    containers: [app({ cpu: (at) => (at.age < 100 ? 2 : 0.1) })],
  },
  {
    name: "ratio",
    namespace: "bounded",
    containers: [app({ resources: { cpuRequest: 1, cpuLimit: 2, memoryRequest: Gi, memoryLimit: 2 * Gi } })],
  },
];

describe("a scan", () => {
  let items: { name: string; container: string }[];
  const itemOf = (name, container = "app") => items.find((item) => item.name === name && item.container === container);

  beforeAll(async () => {
    const prometheus = await startPrometheus({
      days: 8,
      workloads: WORKLOADS.map((workload) => ({ namespace: "shop", ...workload })),
      objects: limitRange("bounded", "Container", "cpu", { maxLimitRequestRatio: 4 }),
      install: { scrape: 60 },
    });
    const { stdout } = await runCli(["scan", ...prometheus.args, ...(await freshStoreArgs()), "--output", "json"]);
    items = JSON.parse(stdout).items;
  });

  it("raises the limit of a Job that was killed", () => {
    expect(itemOf("killed-job").resources).toMatchObject({
      requests: { memory: "512Mi" },
      limits: { memory: "1280Mi" },
    });
  });

  it("keeps a pod with a native sidecar within its HPA's target", () => {
    const total = itemOf("meshed").recommended.cpuRequestCores + itemOf("meshed", "mesh").recommended.cpuRequestCores;
    expect(total).toSatisfy((cores) => cores >= 0.8 && cores <= 0.9);
  });

  it("raises the request once an HPA is at its maximum", () => {
    expect(itemOf("full").resources.requests.cpu).toBe("950m");
  });

  it("keeps a throttled pod with a withheld init container Guaranteed", () => {
    expect(itemOf("guaranteed", "migrate").status).toBe("withheld");
    expect(itemOf("guaranteed")).toMatchObject({
      qos: { recommended: "Guaranteed" },
      resources: { limits: { cpu: "1" } },
    });
  });

  it.each([
    ["leaky", ["memory-growth"]],
    ["sawtooth", []],
    ["slow-starter", ["startup-spike"]],
    ["full", ["hpa-at-max"]],
    ["ratio", ["limit-range"]],
  ])("finds in %s: %j", (name, codes) => expect(codesOf(itemOf(name))).toEqual(codes));
});
