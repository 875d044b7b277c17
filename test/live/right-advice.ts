import { expect } from "vitest";
import { Mi } from "../../src/model/quantity.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";

type Range = [least: number, most: number];

interface Right {
  /** Millicores and Mi. A field that is not named may be anything. */
  cpuRequest?: Range;
  cpuLimit?: Range | null;
  memoryRequest?: Range;
  memoryLimit?: Range;
  findings?: string[];
  /** Findings that would be wrong. */
  without?: string[];
  item?: object;
}

const FIELDS = {
  cpuRequest: ["cpuRequestCores", 0.001],
  cpuLimit: ["cpuLimitCores", 0.001],
  memoryRequest: ["memoryRequestBytes", Mi],
  memoryLimit: ["memoryLimitBytes", Mi],
} as const;
const TROUBLE = ["oom-killed", "restarting", "not-ready", "exit-137", "evicted", "cpu-throttled", "bad-samples"];

const exactly = (amount: number): Range => [amount, amount];

/** From what each workload does in workloads.ts. The ranges allow for a start, which costs more under emulation, and for a rate over few scrapes. */
export const RIGHT_ADVICE: Record<string, Right> = {
  // 40m and 100Mi, with 200m, 512Mi and a limit of 768Mi.
  steady: { cpuRequest: [35, 100], memoryRequest: [100, 128], memoryLimit: [125, 160], without: TROUBLE },
  // Killed at 128Mi, plus the least rise of 100Mi.
  leak: { memoryRequest: [64, 160], memoryLimit: [228, 320], findings: ["oom-killed"], item: { atRisk: true } },
  "leaking-sidecar/sidecar": { memoryLimit: [228, 320], findings: ["oom-killed"], item: { containerType: "sidecar" } },
  "leaking-sidecar": { memoryLimit: exactly(64), without: ["oom-killed"] },
  // No sample shows its 120Mi. Its request equals its limit, and rises with it.
  "killed-at-start": { memoryRequest: [164, 256], memoryLimit: [164, 256], findings: ["oom-killed"] },
  "crash-loop": { findings: ["restarting"], without: ["oom-killed"], item: { status: "keep" } },
  throttled: { cpuRequest: [60, 80], cpuLimit: null, findings: ["cpu-throttled"] },
  // Its values are the LimitRange's defaults. It uses less than the minimum, and a removed limit would come back.
  defaulted: {
    ...{ cpuRequest: exactly(20), cpuLimit: exactly(500), memoryRequest: exactly(48), memoryLimit: exactly(64) },
    item: {
      current: { cpuRequestCores: 0.05, cpuLimitCores: 0.5, memoryRequestBytes: 128 * Mi, memoryLimitBytes: 256 * Mi },
    },
  },
  "with-sidecar": { memoryRequest: [40, 64], memoryLimit: [64, 128], without: TROUBLE },
  "with-sidecar/sidecar": { memoryRequest: [80, 128], memoryLimit: [100, 128], item: { containerType: "sidecar" } },
  // It takes 100Mi and then waits, so its CPU counter may stand still in every scrape.
  "with-sidecar/prepare": { memoryLimit: [125, 512], without: TROUBLE, item: { containerType: "init" } },
  periodic: { memoryRequest: [60, 256], memoryLimit: [75, 512], without: TROUBLE, item: { kind: "CronJob" } },
  // The next two both fill 190Mi of 200Mi, but the kernel can take back only the cache.
  "memory-volume": { memoryRequest: [186, 256], memoryLimit: [232, 256], without: ["page-cache"] },
  "page-cache": { memoryRequest: exactly(64), memoryLimit: exactly(200), findings: ["page-cache"] },
  // 200Mi for a moment, and 10Mi ever after.
  spike: { memoryLimit: [200, 512], without: TROUBLE },
  "resize-granted": {
    memoryLimit: [64, 128],
    without: ["resize-pending"],
    item: { current: { memoryLimitBytes: 320 * Mi } },
  },
  "resize-infeasible": { findings: ["resize-pending"], item: { current: { memoryLimitBytes: 160 * Mi } } },
  "pod-level": { findings: ["pod-resources"], item: { status: "withheld" } },
  evicted: { memoryRequest: exactly(256), memoryLimit: exactly(512), findings: ["evicted"], without: ["oom-killed"] },
  // 30m at a target of 50%. Usage alone would give 35m.
  autoscaled: { cpuRequest: [40, 120], findings: ["hpa-bound"] },
  // Its start takes 6 core-seconds, and its liveness probe waits for 140 s.
  "slow-start": { cpuLimit: [100, 400], without: TROUBLE, item: { qos: { recommended: "Guaranteed" } } },
};

export function expectRight(item: Recommendation, { findings = [], without = [], item: part = {}, ...ranges }: Right) {
  const seen = JSON.stringify({ ...item, queries: undefined }, null, 1);
  for (const [name, range] of Object.entries(ranges)) {
    const [field, unit] = FIELDS[name];
    const value = item.recommended?.[field];
    const isInRange = range
      ? Math.round(value / unit) >= range[0] && Math.round(value / unit) <= range[1]
      : value === null;
    expect(isInRange, `${name} should be ${range?.join(" to ")} in ${seen}`).toBe(true);
  }
  const codes = item.findings.map(({ code }) => code);
  expect(codes, seen).toEqual(expect.arrayContaining(findings));
  expect(
    codes.filter((code) => without.includes(code)),
    seen,
  ).toEqual([]);
  expect(item).toMatchObject(part);
}
