import { takesCapacityBack } from "../model/outcome.ts";
import type { Outcome } from "../model/schemas/outcome.ts";
import type { Recommendation, RecommendationRow } from "../model/schemas/recommendation.ts";
import type { Totals } from "../model/schemas/totals.ts";
import { sharesOf } from "../model/totals.ts";
import { withTroubleFinding } from "../pipeline/outcomes/findings.ts";
import type { Database } from "../store/database.ts";
import { readOutcomes } from "../store/reports/outcomes.ts";
import { readActiveSnoozes } from "../store/reports/snoozes.ts";

/** What a report needs to know of one container. */
export interface Entry {
  unitId: number;
  item: Omit<Recommendation, "queries" | "rationale" | "limitBasis">;
  snoozed: boolean;
  share: Totals;
  /** Oldest first: the adopted ones, and the last that took capacity back. */
  outcomes: Outcome[];
}

/** The batches may split a workload. */
export async function readEntries(
  db: Database,
  batches: AsyncIterable<RecommendationRow[]>,
  at: number,
): Promise<Entry[]> {
  const snoozes = await readActiveSnoozes(db, at);
  const found = [];
  for await (const batch of batches) {
    const unitIds = batch.map(({ unitId }) => unitId);
    const byUnit = await readOutcomes(db, unitIds, { start: 0, end: at });
    for (const { unitId, item: given } of batch) {
      const outcomes = worthTelling(byUnit.get(unitId) ?? []);
      // Published advice has this finding already, and a scan's does not.
      const findings = given.findings.filter(({ code }) => code !== "trouble-after-cut");
      const { queries, rationale, limitBasis, ...item } = withTroubleFinding({ ...given, findings }, outcomes, at);
      found.push({ ...item, snooze: snoozes.get(unitId), unitId, outcomes });
    }
  }
  return [...sharesOf(found)].map(([{ snooze, unitId, outcomes, ...item }, share]) => ({
    unitId,
    item,
    snoozed: snooze !== undefined,
    share,
    outcomes,
  }));
}

/** A container that another tool resizes may have thousands of outcomes. */
function worthTelling(outcomes: Outcome[]): Outcome[] {
  const undoing = outcomes.findLast(takesCapacityBack);
  return outcomes.filter((outcome) => outcome.adoption !== "unrelated" || outcome === undoing);
}
