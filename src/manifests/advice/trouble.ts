import { FIELDS_IN_YAML_ORDER, isBelow, sameResources } from "../../model/resources.ts";
import type { Advice } from "./workloads.ts";

function troubleOf({ findings }: Advice): Advice["findings"][number] | undefined {
  return findings.find(({ code }) => code === "trouble-after-cut");
}

/** After a cut that went wrong nothing is lowered, and while the trouble is open the cut is undone. */
export function withoutFailedCut(item: Advice): Advice {
  const { current, recommended: advised } = item;
  const trouble = troubleOf(item);
  if (!trouble || !advised) return item;

  const recommended = { ...advised };
  const reasons = { ...item.reasons };
  const floors = [
    [current, "not lowered after a cut that went wrong"],
    [trouble.goBackTo ?? current, "as before the cut that went wrong"],
  ] as const;
  for (const [floor, reason] of floors) {
    for (const field of FIELDS_IN_YAML_ORDER.filter((each) => isBelow(each, recommended[each], floor[each]))) {
      recommended[field] = floor[field];
      reasons[field] = reason;
    }
  }
  return { ...item, recommended, reasons, status: sameResources(current, recommended) ? "keep" : "resize" };
}

/** Why a container does not simply get its recommended values. A cut that is left needs a person. */
export function troubleNote(item: Advice): { text: string; leavesCut: boolean } | undefined {
  const trouble = troubleOf(item);
  if (!trouble || !item.recommended) return undefined;
  const consequence = trouble.goBackTo
    ? "so it gets the higher of its earlier and its recommended values"
    : "and is advised to cut as far again, so nothing is lowered. Find the cause, then cut by hand";
  return { text: `${item.container} had trouble after a cut, ${consequence}`, leavesCut: !trouble.goBackTo };
}
