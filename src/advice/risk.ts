import type { FindingCode } from "../analyzer/finding-codes.ts";
import type { Finding } from "./recommendation.ts";

const RISKS: ReadonlySet<FindingCode> = new Set(["oom-killed", "cpu-throttled", "memory-growth"]);

export function isRisk(finding: Pick<Finding, "code" | "severity">): boolean {
  return finding.severity === "critical" || RISKS.has(finding.code);
}
