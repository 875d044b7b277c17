// Builds the analyzer's input from usage curves, with no Prometheus in between.
import { analyze } from "../../src/analyzer/analyze.ts";
import { sectionsSchema } from "../../src/config/config.ts";
import { resolveOptions } from "../../src/config/option.ts";
import { createPolicies } from "../../src/config/policies.ts";
import { policyOptions } from "../../src/config/policy-options.ts";
import { DAY, HOUR, STEP } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import { HOUR_COLUMNS, STEP_COLUMNS } from "../../src/model/timeline.ts";

export const END = Date.parse("2026-03-02T00:00:00Z") / 1000;

export const spec = (cpuRequestCores, cpuLimitCores, memoryRequestMi, memoryLimitMi) => ({
  cpuRequestCores,
  cpuLimitCores,
  memoryRequestBytes: memoryRequestMi === null ? null : memoryRequestMi * Mi,
  memoryLimitBytes: memoryLimitMi === null ? null : memoryLimitMi * Mi,
});
export const ROOMY = spec(3, null, 4096, 8192);

const at = (curve, t) => (typeof curve === "function" ? curve(t) : curve);
const columns = (names, length) =>
  Object.fromEntries(names.map((name) => [name, new Float32Array(length).fill(Number.NaN)]));

/** `high` for the first `share` of each day. Times are seconds before the end, so negative. */
export const daily =
  (low, high, share = 0.25) =>
  (t) =>
    (((t - STEP) % DAY) + DAY) % DAY < share * DAY ? high : low;
export const once = (when, value, otherwise) => (t) => (t === when ? value : otherwise);

/** Each of `cpu`, `memory` (Mi), `replicas`, `runs`, `throttled` and `rss` (Mi) is a value or a function of time, as is each column in `hourly`. */
export function timelineOf(usage, days = 7) {
  const { cpu = 0.2, memory = 300, replicas = 1, runs = true, starts = [], throttled, rss, steady = true } = usage;
  const steps = columns(STEP_COLUMNS, (days * DAY) / STEP);
  const hours = columns(HOUR_COLUMNS, days * 24);
  for (let i = 0; i < steps.replicas.length; i++) {
    const t = (i + 1) * STEP - days * DAY;
    if (!at(runs, t)) continue;
    const [cores, bytes, pods] = [at(cpu, t) ?? Number.NaN, at(memory, t) * Mi, at(replicas, t)];
    const isSteady = steady && !starts.includes(t) && !starts.includes(t - STEP);
    steps.cpuSteady[i] = isSteady ? cores : Number.NaN;
    steps.memorySteady[i] = isSteady ? bytes : Number.NaN;
    steps.cpuAll[i] = cores;
    steps.memoryAll[i] = steps.memoryPeak[i] = bytes;
    steps.cpuSum[i] = (at(usage.meanCpu, t) ?? cores) * pods;
    steps.memorySum[i] = bytes * pods;
    steps.replicas[i] = steps.continuing[i] = pods;
    steps.starts[i] = Number(starts.includes(t));
    if (t % HOUR !== 0) continue;
    const hour = (i + 1) / 12 - 1;
    for (const [name, curve] of Object.entries(usage.hourly ?? {})) hours[name][hour] = at(curve, t) ?? Number.NaN;
    if (rss !== undefined) hours.rssPeak[hour] = at(rss, t) * Mi;
    if (throttled === undefined) continue;
    hours.totalPeriods[hour] = 36_000;
    hours.throttledPeriods[hour] = 36_000 * at(throttled, t);
  }
  return { start: END - days * DAY, end: END, steps, hoursStart: END - days * DAY, hours };
}

/** `kills` are [time, limit in Mi], `peaks` are [time, Mi], and `specs` are [time, resources]. */
export function inputOf({
  containers,
  days,
  limitRanges = [],
  quotas = [],
  nodeSizes = [],
  blindSpots = [],
  ...workload
}) {
  const named = containers.map((container) => ({ name: "app", ...container }));
  const historyOf = ({
    kills = [],
    peaks = [],
    specs = [],
    highs = [],
    evictions = [],
    failedCuts = [],
    ...usage
  }) => ({
    timeline: timelineOf(usage, days),
    earlierPeaks: peaks.map(([t, size]) => ({ at: END + t, bytes: size * Mi })),
    kills: kills.map(([t, limit]) => ({ at: END + t, pod: "web-0", memoryLimitBytes: limit && limit * Mi })),
    earlierHighs: highs,
    evictions: evictions.map((t) => END + t),
    failedCuts: failedCuts.map((cut) => ({ ...cut, at: END + cut.at })),
    specChanges: specs.map(([t, resources]) => ({ at: END + t, resources })),
  });
  return {
    workload: {
      cluster: "default",
      namespace: "shop",
      kind: "Deployment",
      name: "web",
      replicas: 1,
      podLabels: {},
      startupSeconds: null,
      autoscalers: [],
      runtimeSeries: named.flatMap(({ series = [] }) => series),
      ...workload,
      containers: named.map(({ name, type = "container", image = null, resources = ROOMY, enforced }) => ({
        name,
        type,
        image,
        resources,
        enforced,
      })),
    },
    namespace: { labels: {}, limitRanges, quotas, nodeSizes, blindSpots },
    history: new Map(named.map((container) => [container.name, historyOf(container)])),
  };
}

export function policiesOf(settings = {}, config = {}) {
  return createPolicies({ ...resolveOptions(policyOptions), ...settings }, sectionsSchema.parse(config));
}

const DEFAULTS = policiesOf();

/** A container that exports these series of its runtime. Sizes are in Mi, and each may be a function of time. */
export function withHeap(runtime, { live, used, size = used, ceiling, gcShare = 0.002, outside = 200, ...container }) {
  const bytes = (curve) => (t) => (at(curve, t) ?? Number.NaN) * Mi;
  const memory = container.memory ?? ((t) => at(size, t) + at(outside, t));
  const metrics = {
    jvm: ["jvm_gc_live_data_size_bytes", "jvm_memory_used_bytes", "jvm_memory_max_bytes"],
    nodejs: ["nodejs_heap_size_used_bytes"],
    dotnet: ["dotnet_total_memory_bytes"],
    go: ["go_gc_heap_live_bytes", "go_memstats_heap_alloc_bytes", "go_gc_gomemlimit_bytes"],
  }[runtime];
  const hourly = {
    heapLive: bytes(live),
    heapFloor: bytes(live),
    heapUsed: bytes(used),
    heapCeiling: bytes(ceiling),
    heapOutside: bytes(outside),
    memoryWithHeap: bytes(memory),
    gcShare,
    ...container.hourly,
  };
  const series = metrics.map((metric, i) => ({
    ...{ runtime, metric, container: container.name ?? "app", seenAt: END },
    ...(i === 2 && ceiling !== undefined && { ceilingBytes: at(ceiling, 0) * Mi }),
  }));
  return { ...container, memory, hourly, series };
}

export const advisePod = (workload, policies = DEFAULTS) => analyze(inputOf(workload), policies);
export const advise = (container, workload = {}, policies = DEFAULTS) =>
  advisePod({ ...workload, containers: [container] }, policies)[0];

export const codesOf = (advice) => advice.findings.map((finding) => finding.code);
export const messageOf = (advice, code) => advice.findings.find((finding) => finding.code === code)?.message;

export const hpa = (value, { metric = "cpu", type = "utilization", container = null, maxReplicas = 20 } = {}) => ({
  autoscalers: [{ name: "web", maxReplicas, targets: [{ metric, type, value, container }] }],
});
export const limitRange = (type, resource, constraints) =>
  Object.entries(constraints).map(([constraint, value]) => ({
    limitRange: "bounds",
    type,
    resource,
    constraint,
    value,
  }));
export const quota = (resource, hard, used) => [{ name: "compute", resource, hard, used }];
export const NODES = [
  { cpuCores: 16, memoryBytes: 8 * Gi },
  { cpuCores: 2, memoryBytes: 64 * Gi },
];

/** A start that is on record, and that takes next to no CPU. */
export const QUICK_START = {
  start: { seconds: 10, cpuSeconds: { app: 0.01, log: 0.01, mesh: 0.01, "istio-proxy": 0.01 } },
};
