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

const FINDING_LABELS: Partial<Record<FindingCode, string>> = {
  "oom-killed": "OOM killed",
  "trouble-after-cut": "Trouble after a cut",
  "cpu-throttled": "CPU throttled",
  "jvm-heap": "JVM heap",
  "hpa-bound": "Held by an HPA",
  "hpa-at-max": "HPA at its maximum",
  "hpa-unknown": "Unknown autoscaler",
  "limit-range": "LimitRange",
  "best-effort": "BestEffort",
};

export function findingLabel(code: FindingCode): string {
  return FINDING_LABELS[code] ?? code.replaceAll("-", " ").replace(/^./, (letter) => letter.toUpperCase());
}

const RISKS: ReadonlySet<FindingCode> = new Set(["oom-killed", "cpu-throttled", "memory-growth"]);

export function isRisk(finding: { code: FindingCode; severity: Severity }): boolean {
  return finding.severity === "critical" || RISKS.has(finding.code);
}
