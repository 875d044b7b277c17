import { describe, expect, it } from "vitest";
import { DAY, HOUR, STEP } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import {
  advise,
  advisePod,
  codesOf,
  daily,
  hpa,
  limitRange,
  messageOf,
  NODES,
  policiesOf,
  QUICK_START,
  quota,
  spec,
} from "./workloads.ts";

const cpuRequests = (items) => items.map((item) => item.recommended?.cpuRequestCores);
const withCpu = (name, cpu, request, more = {}) => ({ name, cpu, resources: spec(request, null, 320, 384), ...more });

describe("under an HPA", () => {
  it("requests keep usage within the target, and do not rise", () => {
    expect(cpuRequests([advise({ cpu: 0.2 }, hpa(50))])).toEqual([0.4]);
    expect(cpuRequests([advise(withCpu("app", 0.69, 0.93), hpa(70))])).toEqual([0.93]);
    expect(cpuRequests([advise(withCpu("app", 1.5, 1), hpa(70))])).toEqual([1]);
    expect(cpuRequests([advise({ cpu: 0.2 }, hpa(0.5, { type: "average" }))])).toEqual([0.225]);
  });

  it("requests rise once it runs out of replicas", () => {
    const advice = advise(withCpu("app", 1.5, 1, { replicas: daily(2, 4) }), hpa(70, { maxReplicas: 4 }));
    expect(cpuRequests([advice])).toEqual([1.6]);
    expect(messageOf(advice, "hpa-at-max")).toMatch(/4 replicas for 25%/);
  });

  it("a sidecar shares the sum, and an init container does not", () => {
    const containers = [
      withCpu("app", 0.3, 2),
      withCpu("mesh", 0.1, 1, { type: "sidecar" }),
      withCpu("migrate", 0.1, 5, { type: "init", steady: false }),
    ];
    expect(cpuRequests(advisePod({ containers, ...hpa(50) }))).toEqual([0.6, 0.25, 0.125]);
    expect(cpuRequests(advisePod({ containers, ...hpa(50, { container: "mesh" }) }))).toEqual([0.325, 0.2, 0.125]);
  });

  it("injected, excluded and withheld containers count at their current values", () => {
    const app = withCpu("app", 0.3, 3);
    const pod = (other, policies) => cpuRequests(advisePod({ containers: [app, other], ...hpa(50) }, policies));
    expect(pod(withCpu("istio-proxy", 0.2, 0.1))).toEqual([0.9, 0.225]);
    expect(pod(withCpu("istio-proxy", 0.05, 0.2))).toEqual([0.5, 0.2]);
    expect(pod(withCpu("log", 0.2, 0.1), policiesOf({}, { exclude: [{ container: "log" }] }))).toEqual([0.9]);
    expect(pod(withCpu("log", 0.2, 0.5, { runs: (t) => t > -HOUR }))).toEqual([0.325, undefined]);
  });

  it("one container may rise by what another gives up", () => {
    const containers = [withCpu("app", 0.9, 0.5), withCpu("log", 0.01, 0.3)];
    expect(cpuRequests(advisePod({ containers, ...hpa(100) }))).toEqual([0.785, 0.015]);
  });

  it("a memory target lifts the limit with the request", () => {
    expect(advise({ memory: 300 }, hpa(50, { metric: "memory" })).recommended).toEqual(spec(0.225, null, 640, 640));
  });

  it("a throttled Guaranteed pod still gets its doubled limit", () => {
    const advice = advise({ cpu: 0.7, throttled: 0.4, resources: spec(1, 1, 384, 384) }, hpa(70));
    expect(advice.recommended).toEqual(spec(2, 2, 384, 384));
  });

  it.each([
    ["an HPA with no exported target", {}, { autoscalers: [{ name: "web", maxReplicas: 5, targets: [] }] }, 3],
    ["replicas that keep changing", { replicas: daily(2, 5) }, {}, 3],
    ["the same in a DaemonSet", { replicas: daily(2, 5) }, { kind: "DaemonSet" }, 0.225],
    ["hourly rollouts", { replicas: (t) => (t % HOUR === 0 ? 4 : 2) }, {}, 0.225],
    ["one change by hand", { replicas: (t) => (t > -DAY ? 4 : 2) }, {}, 0.225],
  ])("unknown scaling: %s", (_, usage, workload, request) => {
    const advice = advise(usage, workload);
    expect([...cpuRequests([advice]), codesOf(advice).includes("hpa-unknown")]).toEqual([request, request === 3]);
  });
});

describe("a pod's containers", () => {
  it("stay Guaranteed, whatever their history", () => {
    const resources = spec(1.5, 1.5, 1024, 1024);
    const items = advisePod({
      ...QUICK_START,
      containers: [
        { resources },
        { name: "young", resources, memory: 1000, runs: (t) => t > -2 * DAY },
        { name: "migrate", type: "init", resources, runs: false },
      ],
    });
    expect(items.map((item) => item.recommended)).toEqual([
      spec(0.225, 0.225, 384, 384),
      spec(1.5, 1.5, 1280, 1280),
      null,
    ]);
    expect(items.map((item) => item.qos.recommended)).toEqual(["Guaranteed", "Guaranteed", "Guaranteed"]);
  });

  it("keep equal memory in a pod that an init container makes Burstable", () => {
    const containers = [
      { resources: spec(2, 2, 1024, 1024) },
      { name: "migrate", type: "init", resources: spec(null, null, null, null), runs: false },
    ];
    expect(advisePod({ containers })[0].recommended).toEqual(spec(0.225, 2, 384, 384));
  });

  it("are injected only beside a container of the pod's own", () => {
    const proxy = { name: "istio-proxy", cpu: 0.5, throttled: 0.5, resources: spec(0.1, 0.5, 320, 384) };
    expect(advisePod({ containers: [{}, proxy] })[1]).toMatchObject({
      injected: true,
      recommended: spec(0.5, 0.5, 320, 384),
    });
    expect(advise(proxy)).toMatchObject({ injected: false, recommended: { cpuLimitCores: null } });
  });

  it("include a native sidecar that is listed as an init container", () => {
    const containers = [{}, { name: "mesh", type: "init" }, { name: "migrate", type: "init", steady: false }];
    expect(advisePod({ containers }).map((item) => item.containerType)).toEqual(["container", "sidecar", "init"]);
  });
});

describe("admission", () => {
  const limited = { resources: spec(1, 2, 1024, 2048) };
  const within = (type, resource, constraints) => ({ limitRanges: limitRange(type, resource, constraints) });

  it("raises a request to a minimum or a ratio", () => {
    expect(advise(limited, within("Container", "memory", { min: Gi })).recommended).toEqual(spec(0.225, 2, 1024, 1024));
    expect(advise(limited, within("Container", "cpu", { maxLimitRequestRatio: 4 })).recommended).toEqual(
      spec(0.5, 2, 320, 384),
    );
  });

  it("takes a multiple of the request after its minimum", () => {
    const advice = advise(limited, within("Container", "cpu", { min: 0.5 }), policiesOf({ cpuLimit: 2 }));
    expect(advice.recommended).toEqual(spec(0.5, 1, 320, 384));
  });

  it("gives up headroom to a maximum, but withholds rather than go below a need", () => {
    const max = within("Container", "memory", { max: 2 * Gi });
    const capped = advise({ ...limited, memory: 1900 }, max);
    expect(capped.recommended.memoryLimitBytes).toBe(2 * Gi);
    expect(capped.findings).toMatchObject([{ code: "limit-range", severity: "warning" }]);
    const killed = advise({ ...limited, kills: [[-DAY, 2048]] }, max);
    expect(killed.status).toBe("withheld");
    expect(messageOf(killed, "limit-range")).toMatch(/at most 2Gi, but the container needs 2560Mi/);
  });

  it("does not remove a limit that a default would bring back", () => {
    const defaults = within("Container", "cpu", { default: 0.1 });
    expect(advise({ ...limited, throttled: 0.5 }, defaults).recommended.cpuLimitCores).toBe(4);
    expect(advise(limited, defaults, policiesOf({ cpuLimit: "remove" })).recommended.cpuLimitCores).toBe(2);
    expect(advise({}, defaults).recommended.cpuLimitCores).toBe(0.4);
  });

  it("shares a pod's maximum, and withholds all if it is too small", () => {
    const containers = [
      { memory: 800, resources: spec(1, null, 900, 1000) },
      { name: "log", memory: 800, resources: spec(1, null, 900, 1000) },
      { name: "new", memory: 400, resources: spec(1, null, 400, 500) },
    ];
    const limits = (max) =>
      advisePod({ containers, ...within("Pod", "memory", { max: max * Mi }) }).map(
        (item) => item.recommended && item.recommended.memoryLimitBytes / Mi,
      );
    expect(limits(2500)).toEqual([1000, 1000, 500]);
    expect(limits(2300).reduce((a, b) => a + b)).toBeLessThanOrEqual(2300);
    expect(Math.min(...limits(2300))).toBeGreaterThanOrEqual(440);
    expect(limits(2100)).toEqual([null, null, null]);
  });

  it("reports a rise that overruns a quota, and a pod that fits no node", () => {
    const hungry = { cpu: 4, memory: 9000, resources: spec(1, null, 1024, null) };
    expect(messageOf(advise(hungry, { replicas: 2, quotas: quota("requests.cpu", 10, 5) }), "quota")).toMatch(
      /5 of 10 left.*takes 6.4 for 2 pods/,
    );
    expect(codesOf(advise(hungry, { quotas: quota("requests.cpu", 10, 5) }))).not.toContain("quota");
    expect(codesOf(advise(hungry, { nodeSizes: NODES }))).toContain("exceeds-node");
    expect(codesOf(advise({ ...hungry, cpu: 1 }, { nodeSizes: NODES }))).not.toContain("exceeds-node");
  });
});

describe("findings", () => {
  it("suggest a startupProbe that fits the start-up", () => {
    const starts = [-5 * DAY, -DAY];
    const slowStarter = { starts, cpu: (t) => (starts.includes(t) ? 2 : 0.45) };
    // 90 seconds, and a whole step's 600 core-seconds at the advised 475m.
    expect(messageOf(advise(slowStarter, { startupSeconds: 90 }), "startup-spike")).toMatch(
      /takes 90 seconds and uses 2 CPU against 450m.*failureThreshold: 136/,
    );
    // 90 seconds, and 190 core-seconds at the advised 475m.
    const measured = { startupSeconds: 90, start: { seconds: 90, cpuSeconds: { app: 190 } } };
    expect(messageOf(advise(slowStarter, measured), "startup-spike")).toMatch(/failureThreshold: 49,/);
    expect(messageOf(advise(slowStarter), "startup-spike")).toMatch(/no ready time/);
    const scaledOutUnderLoad = {
      starts,
      cpu: (t) => (starts.some((start) => Math.abs(t - start) < 6 * STEP) ? 2 : 0.45),
    };
    expect(codesOf(advise(scaledOutUnderLoad))).toEqual([]);
  });

  it.each([
    ["replica-skew", { replicas: 2, cpu: 1, meanCpu: 0.51 }],
    ["idle", { cpu: 0.001 }],
    ["no-memory-limit", { resources: spec(1, null, 512, null) }],
    ["best-effort,no-memory-limit", { resources: spec(null, null, null, null) }],
    ["unit-mistake", { resources: { ...spec(1, null, 0, 512), memoryRequestBytes: 0.4 } }],
    ["unit-mistake", { resources: spec(500, null, 320, 512) }],
    ["unit-mistake", { resources: spec(1, null, 320, 512 * 1024) }],
    ["", { replicas: 2, cpu: 1, meanCpu: 0.9 }],
  ])("[%s]", (codes, container) => expect(codesOf(advise(container)).join()).toBe(codes));
});
