import type { FindingCode } from "../findings.ts";

/** What a report asks somebody to act on. */
export type Issue = FindingCode | "resize";

/** What a report reported of one unit. */
export interface ReportedState {
  issues: Issue[];
  /** The time of the last change whose figures were in. */
  changedAt: string | undefined;
}

/** The last report, by unit id. A unit with nothing to tell is left out. */
export interface Baseline {
  at: number;
  reported: ReadonlyMap<number, ReportedState>;
}
