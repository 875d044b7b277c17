import { DAY, fromIso } from "../../lib/time.ts";
import { cutFields, sizeOf } from "../../model/resources.ts";
import type { Outcome, Trouble } from "../../model/schemas/outcome.ts";
import type { Finding, Recommendation, RecommendationRow } from "../../model/schemas/recommendation.ts";
import { describeWayBack } from "../../model/wording.ts";
import type { Database } from "../../store/database.ts";
import { readOutcomes } from "../../store/reports/outcomes.ts";
import { TOLERANCE } from "./adoption.ts";
import { blamedFields, openTrouble } from "./trouble.ts";

/** For this long, advice to repeat a cut that went wrong comes with a warning. */
export const MEMORY_OF_TROUBLE = 90 * DAY;

/** A scan records no outcomes, but tells of the trouble that its store knows. */
export async function withStoredTrouble(
  db: Database,
  batch: readonly RecommendationRow[],
  now: number,
): Promise<Recommendation[]> {
  const unitIds = batch.map(({ unitId }) => unitId);
  const outcomes = await readOutcomes(db, unitIds, { start: now - MEMORY_OF_TROUBLE, end: now });
  return batch.map(({ unitId, item }) => withTroubleFinding(item, outcomes.get(unitId) ?? [], now));
}

/** `outcomes` are the item's own, oldest first. */
export function withTroubleFinding(item: Recommendation, outcomes: readonly Outcome[], now: number): Recommendation {
  const open = outcomes.findLast((outcome) => openTrouble(outcome, now).length > 0);
  if (open?.goBackTo) {
    const action = `Go back to ${describeWayBack(open.goBackTo, open.to)}.`;
    const why = "Do that first: the recommended values cover only the need seen so far.";
    const message = `${history(open, openTrouble(open, now))} ${action} ${why}`;
    const finding: Finding = { code: "trouble-after-cut", severity: "critical", message, goBackTo: open.goBackTo };
    return { ...item, findings: [finding, ...item.findings] };
  }
  const repeated = outcomes.findLast(
    (outcome) => fromIso(outcome.changedAt) > now - MEMORY_OF_TROUBLE && repeats(item, outcome),
  );
  if (!repeated) return item;
  const message = `${history(repeated, repeated.trouble)} This advice cuts about as far, so patches and edits leave that out. Find the cause first.`;
  const finding: Finding = { code: "trouble-after-cut", severity: "warning", message };
  return { ...item, findings: [...item.findings, finding] };
}

function history({ changedAt }: Outcome, trouble: Trouble[]): string {
  const evidence = trouble.map((one) => one.evidence).join(" and ");
  return `The cut adopted on ${changedAt.slice(0, 10)} was followed by ${evidence}.`;
}

function repeats({ current, recommended }: Recommendation, outcome: Outcome): boolean {
  if (!recommended) return false;
  const blamed = outcome.trouble.flatMap(({ kind }) => blamedFields(kind, outcome));
  return cutFields(current, recommended).some(
    (field) =>
      blamed.includes(field) && sizeOf(field, recommended[field]) <= (1 + TOLERANCE) * sizeOf(field, outcome.to[field]),
  );
}
