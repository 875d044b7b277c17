import { distinct } from "../../lib/collections.ts";
import type { Entry } from "../../reports/entries.ts";
import type { FindingCode } from "../findings.ts";
import { isRisk } from "../findings.ts";
import type { Recommendation } from "../schemas/recommendation.ts";

/** What a report asks somebody to act on. */
export type Issue = FindingCode | "resize";

/** What a report told of one unit. */
export interface ReportedState {
  issues: Issue[];
  /** The time of the last change whose figures were in. */
  changedAt: string | undefined;
}

/** The last report, by unit id. A unit with nothing to tell is left out. */
export interface Baseline {
  at: number;
  told: ReadonlyMap<number, ReportedState>;
}

export function baselineOf(entries: readonly Entry[], at: number): Baseline {
  const told = entries.flatMap(({ unitId, item, outcomes }): [number, ReportedState][] => {
    const issues = issuesOf(item);
    const changedAt = outcomes.findLast(({ freed, final }) => freed !== null || final)?.changedAt;
    return issues.length > 0 || changedAt ? [[unitId, { issues, changedAt }]] : [];
  });
  return { at, told: new Map(told) };
}

export function issuesOf({ status, findings }: Pick<Recommendation, "status" | "findings">): Issue[] {
  const risks = distinct(findings.filter(isRisk).map(({ code }) => code));
  return status === "resize" ? [...risks, "resize"] : risks;
}
