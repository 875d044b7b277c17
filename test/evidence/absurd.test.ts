import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { DAY, HOUR } from "../../src/lib/time.ts";
import { type Recommendation, recommendationSchema } from "../../src/model/schemas/recommendation.ts";
import { app as containerYaml, deployment, repository } from "../manifests/support.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { setting } from "../support/reshape.ts";
import { app } from "../support/shapes.ts";
import { freshStoreArgs, STORE_KINDS } from "../support/stores.ts";
import { type Case, crashes, expectExplained, guaranteed, scenarioOf } from "./cases.ts";

const METRICS = {
  usage: /^container_(cpu_usage|memory)/,
  periods: /cfs_/,
  counts: /oom_events|restarts_total/,
  cgroup: /^container_spec/,
  spec: /^kube_pod_container_resource/,
  times: /_time|timestamp|state_started|_created/,
  replicas: /replicas|target_metric/,
};

const troubled: Case = {
  rollouts: [-3 * DAY],
  hpa: { target: 70, min: 1, max: 4 },
  app: { resources: guaranteed(1.5, 2 ** 30), restarts: crashes([-2 * DAY], { reason: "OOMKilled" }) },
};
const withValue = (value: number): [string, Case][] =>
  Object.entries(METRICS).flatMap(([name, metric]) => [
    [
      `${name}-${value}-briefly`,
      { ...troubled, reshape: setting(metric, (old, t) => (Math.abs(t + 2 * DAY) < HOUR / 6 ? value : old), {}) },
    ],
    [`${name}-${value}`, { ...troubled, reshape: setting(metric, value, {}) }],
  ]);
const named = (name: string): Case => ({
  neighbours: [
    {
      name,
      hpa: { name, target: 70, min: 1, max: 4 },
      labels: { team: name },
      containers: [app({ name, restarts: crashes([-DAY], { reason: "OOMKilled" }) })],
    },
  ],
});
const CASES: Record<string, Case> = {
  shop: {},
  ...Object.fromEntries([1e300, -1e300].flatMap(withValue)),
  nul: named("a\0b"),
  long: named(Array.from({ length: 3000 }, (_, i) => i.toString(36)).join("")),
  markup: named('"}\\\n$&(['),
  "name\0space": {},
};

let server: TestPrometheus;
beforeAll(async () => {
  server = await startPrometheus(scenarioOf(CASES));
});

test.each(STORE_KINDS)("on %s, absurd samples and names affect only their own workloads", async (kind) => {
  const { code, stdout, stderr } = await runCli([
    "scan",
    ...server.args,
    ...(await freshStoreArgs(kind)),
    "--publish",
    "--output",
    "json",
  ]);
  expect(code, stderr).toBe(0);
  const { items, ...summary } = JSON.parse(stdout) as { items: Recommendation[] };
  for (const item of items) {
    expect.soft(recommendationSchema.safeParse(item).error?.message, item.namespace).toBeUndefined();
    expect
      .soft(Math.abs(item.cost.currentMonthly) + Math.abs(item.cost.recommendedMonthly), item.namespace)
      .toBeLessThan(1000);
    expectExplained(item);
  }
  expect(JSON.stringify(summary)).not.toMatch(/e\+\d/);

  const cwd = repository({ scan: stdout, "web.yaml": deployment(containerYaml("3 4Gi - 8Gi")) });
  const edited = await runCli(["edit", "web.yaml", "--from", "scan", "--write", "--max-age", "3650d"], { cwd });
  expect(edited.code, edited.stderr).toBe(0);
  expect(readFileSync(join(cwd, "web.yaml"), "utf8")).toContain("225m");
});
