import { distinct } from "../lib/collections.ts";
import type { FindingCode } from "../model/findings.ts";
import type { Recommendation, RecommendationRow } from "../model/schemas/recommendation.ts";
import type { Database } from "../store/database.ts";
import { endSnooze, readKnownCritical, writeKnownCritical } from "../store/reports/snoozes.ts";

export function criticalCodes({ findings }: Pick<Recommendation, "findings">): FindingCode[] {
  return distinct(findings.filter(({ severity }) => severity === "critical").map(({ code }) => code));
}

/** Ends the snooze of each item with a critical finding that it did not have when it was snoozed. */
export async function wakeSnoozes(db: Database, batch: readonly RecommendationRow[], now: number): Promise<void> {
  const critical = new Map(batch.map(({ unitId, item }) => [unitId, criticalCodes(item)]));
  for (const { id, unitId, known } of await readKnownCritical(db, [...critical.keys()])) {
    const codes = critical.get(unitId) ?? [];
    if (codes.some((code) => !known.includes(code))) await endSnooze(db, id, now);
    // A finding that has cleared is new if it returns.
    else if (codes.length < known.length) await writeKnownCritical(db, id, codes);
  }
}
