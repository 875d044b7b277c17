import {
  fieldName,
  isBelow,
  isCpu,
  qosClassOf,
  quantityText,
  REQUEST_AND_LIMIT,
  type Resources,
  resourcesFrom,
  sameValue,
} from "../../model/resources.ts";
import { describeWhere } from "../repository/source-file.ts";
import { driftOf, type Exception, effectiveValue, valueBefore } from "./goals.ts";
import { type Hold, type Party, type Use, usesOf } from "./model.ts";
import { type FieldWrite, goalOf, writtenValue } from "./writes.ts";

/** A pod changes only if one of its fields moves by at least the share and the amount. */
export interface Thresholds {
  share: number;
  cpuCores: number;
  memoryBytes: number;
}

type Writes = Map<Use, FieldWrite>;

function valueAfter(use: Use, writes: Writes): number | null {
  return effectiveValue(use, (other) => writtenValue(other, writes));
}

function valueWanted(use: Use): number | null {
  const goal = goalOf(use);
  return goal ? goal.value : valueBefore(use);
}

function moves(use: Use, writes: Writes): boolean {
  const write = writes.get(use);
  return (write?.changes && write.value === null) || !sameValue(use.field, valueBefore(use), valueAfter(use, writes));
}

/** Why a pod that is to change should not, going by its own fields. */
export function ownObjection(
  party: Party,
  writes: Writes,
  thresholds: Thresholds,
  include: readonly Exception[],
): Hold | undefined {
  const uses = usesOf(party);
  const moving = uses.filter((use) => moves(use, writes));
  if (moving.length === 0) {
    const reason = sharingNote(party, writes, false);
    return reason ? { cause: "shared", reason } : { reason: "it needs these values" };
  }
  const drift = include.includes("drifted") ? undefined : driftOf(party);
  if (drift) return { cause: "set-aside", reason: drift };
  if (!moving.some((use) => isWorthIt(use, valueAfter(use, writes), thresholds))) {
    return { cause: "small", reason: "its change is below the thresholds" };
  }
  for (const use of uses.filter(goalOf)) {
    const write = writes.get(use);
    const cause = write?.changes ? whyUnwritable(write) : undefined;
    if (write && cause) {
      return {
        cause: "uncertain",
        reason: `its ${fieldName(use.field)} at ${describeWhere(write.slot.where)} cannot be changed: ${cause}`,
      };
    }
  }
  return undefined;
}

function isWorthIt(use: Use, after: number | null, { share, cpuCores, memoryBytes }: Thresholds): boolean {
  const before = valueBefore(use);
  if (before === null || after === null) return true;
  if (after > before && use.member.advice?.findings.some(({ severity }) => severity === "critical")) return true;
  // The margin keeps a change of exactly the threshold from falling short by a rounding error.
  return Math.abs(after - before) * (1 + 1e-9) >= Math.max(before * share, isCpu(use.field) ? cpuCores : memoryBytes);
}

function whyUnwritable(write: FieldWrite): string | undefined {
  if (write.slot.locked || write.value !== null) return write.slot.locked;
  if (write.isRequest) return "the limit must go, but an anchor makes it a request too";
  return write.needsNull ? undefined : write.slot.pinned;
}

/** Why a pod gets more than it asked for, if it does. With `onlyHeld`, other advice that asks for more is no news. */
export function sharingNote(party: Party, writes: Writes, onlyHeld: boolean): string | undefined {
  for (const use of usesOf(party)) {
    const write = writes.get(use);
    if (!use.goal || !write || !isBelow(use.field, use.goal.value, write.value)) continue;
    const { member, field } = write.greatest;
    if (onlyHeld && goalOf(write.greatest)) continue;
    const shared = `it shares its ${fieldName(use.field)} at ${describeWhere(write.slot.where)} with`;
    const other =
      member.party === party ? `the ${fieldName(field)} of ${member.container.name}` : member.party.pod.title;
    if (goalOf(write.greatest)) return `${shared} ${other}, which needs ${quantityText(field, write.value)}`;
    const withheld = member.advice?.status === "withheld" ? "its advice is withheld" : "it has no advice for less";
    return `${shared} ${other}, so that is not lowered: ${member.party.hold?.reason ?? withheld}`;
  }
  return undefined;
}

/** What would be wrong with a pod once the maxima from several places meet in it. */
export function faultOf(party: Party, writes: Writes): string | undefined {
  if (!usesOf(party).some((use) => writes.get(use)?.changes)) return undefined;
  for (const { container, uses } of party.members) {
    for (const [requestField, limitField] of REQUEST_AND_LIMIT) {
      const [request, limit] = [valueAfter(uses[requestField], writes), valueAfter(uses[limitField], writes)];
      if (request === null || !isBelow(limitField, limit, request)) continue;
      return `${container.name} would get a ${fieldName(requestField)} of ${quantityText(requestField, request)}, above its limit of ${quantityText(limitField, limit)}`;
    }
    for (const use of Object.values(uses)) {
      const [after, needed] = [valueAfter(use, writes), valueWanted(use)];
      if (!isBelow(use.field, after, needed)) continue;
      return `${container.name} would get a ${fieldName(use.field)} of ${quantityText(use.field, after)} in place of ${quantityText(use.field, needed)}`;
    }
  }

  const names = new Set(party.members.map(({ container }) => container.name));
  const others =
    party.pod.workload?.items.filter((item) => !names.has(item.container)).map((item) => item.current) ?? [];
  const classWith = (read: (use: Use) => number | null): string =>
    qosClassOf([...others, ...party.members.map(({ uses }): Resources => resourcesFrom((field) => read(uses[field])))]);
  const before = classWith(valueBefore);
  const advised = classWith(valueWanted);
  const after = classWith((use) => valueAfter(use, writes));
  // Any request is better for a BestEffort pod than none.
  if (after === before || after === advised || before === "BestEffort") return undefined;
  return `its QoS would go from ${before} to ${after}`;
}
