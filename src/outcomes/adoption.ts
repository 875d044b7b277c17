import { isLimit, sizeOf } from "../kubernetes/fields.ts";
import { RESOURCE_FIELDS, type ResourceField, type Resources, sameResources } from "../kubernetes/workload.ts";
import type { AdviceChange } from "../store/advice/advice-history.ts";
import { DAY } from "../time.ts";
import { ADOPTIONS, type Adoption, type Outcome } from "./outcome.ts";

/** People round the values, and the advice may move while a pull request waits. */
export const TOLERANCE = 0.1;
const ADVICE_LASTS = 30 * DAY;

export interface Change {
  at: number;
  from: Resources;
  to: Resources;
}

export function cutFields(from: Resources, to: Resources): ResourceField[] {
  return RESOURCE_FIELDS.filter((field) => sizeOf(field, to[field]) < sizeOf(field, from[field]));
}

/** What was raised stays raised: to lower it again would be another cut. */
export function withCutsUndone({ from, to }: Pick<Change, "from" | "to">): Resources {
  return { ...to, ...Object.fromEntries(cutFields(from, to).map((field) => [field, from[field]])) };
}

/** A request was raised, and not on advice. */
export function takesCapacityBack({ adoption, from, to }: Outcome): boolean {
  return adoption === "unrelated" && cutFields(to, from).some((field) => !isLimit(field));
}

/** Compares the change with each advice given for the old values in the month before. `history` is oldest first. */
export function judgeAdoption(change: Change, history: readonly AdviceChange[]): Pick<Outcome, "adoption" | "advised"> {
  const judged = history.flatMap(({ at, current, recommended }, index) => {
    const heldUntil = history[index + 1]?.at ?? change.at;
    const applies = at < change.at && heldUntil > change.at - ADVICE_LASTS && sameResources(current, change.from);
    return applies && recommended ? [{ advised: recommended, adoption: adoptionOf(change, recommended) }] : [];
  });
  const [best] = judged.reverse().sort((a, b) => ADOPTIONS.indexOf(a.adoption) - ADOPTIONS.indexOf(b.adoption));
  return best ?? { advised: null, adoption: "unrelated" };
}

function adoptionOf({ from, to }: Change, advised: Resources): Adoption {
  const fields = RESOURCE_FIELDS.map((field) => {
    const [was, is, aim] = [sizeOf(field, from[field]), sizeOf(field, to[field]), sizeOf(field, advised[field])];
    const near = is === aim || Math.abs(is / aim - 1) <= TOLERANCE;
    const between = Math.min(was, aim) < is && is < Math.max(was, aim);
    return { near, approached: aim !== was && is !== was && (near || between) };
  });
  if (!fields.some(({ approached }) => approached)) return "unrelated";
  return fields.every(({ near }) => near) ? "followed" : "partly";
}
