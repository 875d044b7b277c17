export const FINDING_CODES = [
  "oom-killed",
  "cpu-throttled",
  "startup-spike",
  "memory-growth",
  "page-cache",
  "jvm-heap",
  "replica-skew",
  "hpa-bound",
  "hpa-at-max",
  "hpa-unknown",
  "limit-range",
  "quota",
  "exceeds-node",
  "best-effort",
  "no-memory-limit",
  "idle",
  "short-history",
  "no-usage-data",
  "unit-mistake",
  "trouble-after-cut",
] as const;

export type FindingCode = (typeof FINDING_CODES)[number];

export const SEVERITIES = ["info", "warning", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];
