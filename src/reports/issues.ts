import type { Recommendation } from "../advice/recommendation.ts";
import { isRisk } from "../advice/risk.ts";
import type { FindingCode } from "../analyzer/finding-codes.ts";
import { distinct } from "../collections.ts";

/** What a report asks somebody to act on. */
export type Issue = FindingCode | "resize";

/** What the last report found, by unit id. A unit with no issue is left out. */
export interface Baseline {
  at: number;
  issues: ReadonlyMap<number, Issue[]>;
}

export function issuesOf({ status, findings }: Pick<Recommendation, "status" | "findings">): Issue[] {
  const risks = distinct(findings.filter(isRisk).map(({ code }) => code));
  return status === "resize" ? [...risks, "resize"] : risks;
}
