import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { stringify } from "yaml";
import type { SimulatedContainer } from "../../src/demo/simulator/scenario.ts";
import { flat, limitRange } from "../../src/demo/simulator/shapes.ts";
import { DAY } from "../../src/lib/time.ts";
import { groupWorkloads } from "../../src/manifests/advice/workloads.ts";
import { buildPatch } from "../../src/manifests/patch/build.ts";
import { podSpecPath } from "../../src/model/pod-template.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";
import { advice, edit, NOW, sizes, words } from "../manifests/support.ts";
import { tempDir } from "../support/cleanup.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";
import { freshStoreArgs } from "../support/stores.ts";
import { type ApiServer, startApiServer } from "./api-server.ts";

const API_VERSIONS = {
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  DaemonSet: "apps/v1",
  ReplicaSet: "apps/v1",
  ReplicationController: "v1",
  CronJob: "batch/v1",
  Rollout: "argoproj.io/v1alpha1",
};

const LIMITS = {
  cpu: { min: 0.25, max: 8, maxLimitRequestRatio: 4 },
  memory: { min: 400 * Mi, max: 16 * Gi, maxLimitRequestRatio: 2 },
};
const burstable = { cpuRequest: 2, cpuLimit: 4, memoryRequest: 4 * Gi, memoryLimit: 8 * Gi };
const guaranteed = { cpuRequest: 2, cpuLimit: 2, memoryRequest: 4 * Gi, memoryLimit: 4 * Gi };
const throttled = app({
  cpu: flat(0.45),
  throttled: flat(0.5),
  resources: { ...burstable, cpuRequest: 0.25, cpuLimit: 0.5 },
});

const WORKLOADS = [
  ...Object.keys(API_VERSIONS).map((kind) => ({
    namespace: "ranged",
    kind,
    name: kind.toLowerCase(),
    containers: [app({ resources: burstable })],
  })),
  { namespace: "ranged", kind: "Deployment", name: "throttled", containers: [throttled] },
  {
    namespace: "ranged",
    kind: "Deployment",
    name: "guaranteed",
    containers: [
      app({ name: "proxy", type: "sidecar", resources: guaranteed }),
      app({ name: "logs", type: "sidecar", resources: guaranteed }),
      app({ name: "zed", resources: guaranteed }),
      app({ resources: guaranteed }),
    ],
  },
  { namespace: "free", kind: "Deployment", name: "unlimited", containers: [throttled] },
  { namespace: "free", kind: "Rollout", name: "unlimited-rollout", containers: [throttled] },
  { namespace: "free", kind: "Deployment", name: "best-effort", containers: [app({ resources: {} })] },
  { namespace: "free", kind: "Rollout", name: "best-effort-rollout", containers: [app({ resources: {} })] },
];

function containerOf({ name, type, resources }: SimulatedContainer) {
  const { cpuRequest, cpuLimit, memoryRequest, memoryLimit } = resources;
  const block = {
    requests: { cpu: cpuRequest, memory: memoryRequest },
    limits: { cpu: cpuLimit, memory: memoryLimit },
  };
  return { name, image: "app", ...(type && { restartPolicy: "Always" }), ...(cpuRequest && { resources: block }) };
}

function manifestOf({ namespace, kind, name, containers }: (typeof WORKLOADS)[number]) {
  const labels = { app: name };
  const [initContainers, own] = ["sidecar", undefined].map((type) =>
    containers.filter((c) => c.type === type).map(containerOf),
  );
  const template = {
    metadata: { labels },
    spec: { initContainers, containers: own, restartPolicy: kind === "CronJob" ? "Never" : "Always" },
  };
  const selector = kind === "ReplicationController" ? labels : { matchLabels: labels };
  const spec =
    kind === "CronJob" ? { schedule: "0 0 * * *", jobTemplate: { spec: { template } } } : { selector, template };
  return { apiVersion: API_VERSIONS[kind], kind, metadata: { name, namespace }, spec };
}

const ROLLOUT_DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "rollouts.argoproj.io" },
  spec: {
    group: "argoproj.io",
    scope: "Namespaced",
    names: { kind: "Rollout", plural: "rollouts", singular: "rollout" },
    versions: [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

let server: ApiServer;
let items: Recommendation[];
const scanFile = join(tempDir(), "scan.json");

const create = (object: object, ...flags: string[]) =>
  JSON.parse(server.kubectl(["create", "-f", "-", "-o", "json", ...flags], JSON.stringify(object)));
const shell = (line: string) =>
  execFileSync("sh", ["-c", `${line.trim()} -o json`], { env: server.env, encoding: "utf8", stdio: "pipe" });

beforeAll(async () => {
  const runs = Array.from({ length: 8 }, (_, day) => ({
    from: (day - 8) * DAY + 3600,
    until: (day - 8) * DAY + 7200,
    listedUntil: 0,
  }));
  const prometheus = await startPrometheus({
    workloads: WORKLOADS.map((workload) => (workload.kind === "CronJob" ? { ...workload, pods: runs } : workload)),
    objects: Object.entries(LIMITS).flatMap(([resource, constraints]) =>
      limitRange("ranged", "Container", resource, constraints),
    ),
    install: { scrape: 60 },
  });
  const scan = await runCli(["scan", "--output", "json", ...prometheus.args, ...(await freshStoreArgs())]);
  expect(scan.code, scan.stderr).toBe(0);
  writeFileSync(scanFile, scan.stdout);
  ({ items } = JSON.parse(scan.stdout));

  server = await startApiServer();
  create(ROLLOUT_DEFINITION);
  server.kubectl(["wait", "--for=condition=established", "--timeout=120s", "crd/rollouts.argoproj.io"]);
  for (const name of ["ranged", "free"]) server.kubectl(["create", "namespace", name]);
  const constraints = Object.keys(LIMITS.cpu).map((key) => [key, { cpu: LIMITS.cpu[key], memory: LIMITS.memory[key] }]);
  const limits = [{ type: "Container", ...Object.fromEntries(constraints) }];
  create({
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "defaults", namespace: "ranged" },
    spec: { limits },
  });
}, 400_000);

afterAll(() => server?.stop());

/** No controller runs, so this makes the pod that one would make. */
function admitPodOf({ kind, metadata, ...object }) {
  const spec = podSpecPath(kind).reduce((value, key) => value[key], object);
  return create(
    { apiVersion: "v1", kind: "Pod", metadata: { name: "pod", namespace: metadata.namespace }, spec },
    "--dry-run=server",
  );
}

function expectAdvised(pod, workload: (typeof WORKLOADS)[number]) {
  const containers = [...(pod.spec.initContainers ?? []), ...pod.spec.containers];
  expect(containers.map(({ name }) => name)).toEqual(workload.containers.map(({ name }) => name));
  for (const { name, resources } of containers) {
    const item = items.find((each) => each.name === workload.name && each.container === name);
    expect(item?.status).toBe("resize");
    expect(sizes(words(resources))).toEqual(item?.recommended);
    expect(pod.status.qosClass).toBe(item?.qos.recommended);
  }
}

it.each(WORKLOADS)(
  "$kind $name takes its patch and its edit, and its pod is admitted as predicted",
  async (workload) => {
    const { namespace, name } = workload;
    const created = create(manifestOf(workload));
    expect(admitPodOf(created).status.qosClass).toBe(items.find((item) => item.name === name)?.qos.current);

    const { stdout } = await runCli(["patch", `${namespace}/${name}`, "--from", scanFile, "--output", "kubectl"]);
    expectAdvised(admitPodOf(JSON.parse(shell(stdout))), workload);

    const edited = edit({ "w.yaml": stringify(manifestOf(workload), { aliasDuplicateObjects: false }) }, items).read(
      "w.yaml",
    );
    expectAdvised(admitPodOf(JSON.parse(server.kubectl(["replace", "-f", "-", "-o", "json"], edited))), workload);
  },
);

it("the cases cover each QoS class and a removed limit, and the LimitRange is in force", () => {
  const named = (name: string) => items.find((item) => item.name === name);
  expect(named("guaranteed")?.qos.recommended).toBe("Guaranteed");
  expect(named("best-effort")?.qos).toEqual({ current: "BestEffort", recommended: "Burstable" });
  expect(named("unlimited")?.recommended?.cpuLimitCores).toBeNull();
  const tooSmall = manifestOf({
    ...WORKLOADS[0],
    containers: [app({ resources: { ...burstable, cpuRequest: 0.21 } })],
  });
  expect(() => admitPodOf(tooSmall)).toThrow("minimum cpu usage");
});

it("a Rollout's patch fails whole where its guesses are wrong", () => {
  const rollout = manifestOf({ namespace: "free", kind: "Rollout", name: "guessed", containers: [] });
  const resources = { requests: { cpu: "1" }, limits: { "nvidia.com/gpu": "1" } };
  rollout.spec.template.spec.containers = ["first", "second"].map((name) => ({ name, image: "app", resources }));
  const { spec } = create(rollout);
  const lineFor = (container: string, recommended: string) =>
    buildPatch(
      groupWorkloads(
        [advice("1", recommended, { namespace: "free", kind: "Rollout", name: "guessed", container })],
        NOW,
      )[0],
    ).kubectl;
  expect(() => shell(lineFor("second", "2"))).toThrow();
  expect(() => shell(lineFor("first", "2 1Gi - 1Gi"))).toThrow();
  expect(JSON.parse(server.kubectl(["get", "rollout/guessed", "-n", "free", "-o", "json"])).spec).toEqual(spec);
  expect(JSON.parse(shell(lineFor("first", "2"))).spec.template.spec.containers[0].resources).toEqual({
    ...resources,
    requests: { cpu: "2" },
  });
});
