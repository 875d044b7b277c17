import {
  FIELDS,
  fieldName,
  isBelow,
  isCpu,
  isLimit,
  quantityText,
  type ResourceField,
  sameValue,
} from "../../model/resources.ts";
import type { WorkloadId } from "../../model/workload.ts";
import { type Advice, hasFinding, isOwnChange } from "../advice/workloads.ts";
import type { Skip } from "../pods/pod.ts";
import { locate } from "../yaml/locate.ts";
import { type Hold, type Member, type Party, type Use, usesOf } from "./model.ts";
import type { Slot } from "./slots.ts";

export type Exception = "idle" | "startup-spike" | "drifted";

export interface GoalSettings {
  /** What is changed although it would normally be left. */
  include: readonly Exception[];
  /** If any, only workloads in these change. */
  namespaces: readonly string[];
}

/** Gives each field that is to change its goal, or else holds the pod. Returns the cuts that it left out of a goal. */
export function setGoals(party: Party, settings: GoalSettings): Skip[] {
  const changing = party.members.filter(({ advice }) => advice?.status === "resize");
  party.hold = firstHold(party, changing, settings);
  if (party.hold) return [];

  const cuts = changing.flatMap((member) => riskyCut(member, settings.include) ?? []);
  const [cut] = cuts;
  // The advice for a pod's containers adds up, so only a lone container can take part of it.
  if (cut && changing.length > 1) {
    party.hold = { cause: "needs-person", reason: cut.reason };
    return [];
  }
  for (const member of changing) {
    const wanted = (field: ResourceField): number | null =>
      cut?.fields.includes(field) ? valueBefore(member.uses[field]) : advised(member, field);
    if (!isDue(member, wanted)) continue;
    for (const field of FIELDS) setGoal(member.uses[field], wanted(field));
  }
  if (!usesOf(party).some(({ goal }) => goal))
    party.hold = { reason: cut ? "its cut needs a person" : "it needs these values" };
  return cut ? [{ cause: "needs-person", subject: party.pod.title, where: party.pod.where, reason: cut.reason }] : [];
}

export function isInScope({ namespace }: WorkloadId, namespaces: readonly string[]): boolean {
  return namespaces.length === 0 || namespaces.includes(namespace);
}

function firstHold(party: Party, changing: Member[], { namespaces, include }: GoalSettings): Hold | undefined {
  const { workload, obstacle } = party.pod;
  if (!workload) return obstacle ? { cause: "uncertain", reason: obstacle } : { reason: "there is no advice for it" };
  if (!isInScope(workload, namespaces)) return { reason: "--namespace leaves it out" };

  const names = new Set(party.members.map(({ container }) => container.name));
  const absent = workload.items.find((item) => isOwnChange(item) && !names.has(item.container));
  const problem = usesOf(party).find((use) => use.problem && use.member.advice?.status === "resize")?.problem;
  if (!absent && !problem && !changing.some((member) => isDue(member, (field) => advised(member, field)))) {
    const withheld = workload.items.some((item) => item.status === "withheld");
    const drift = obstacle || include.includes("drifted") ? undefined : driftOf(party);
    if (drift && changing.length === 0 && !withheld) return { cause: "set-aside", reason: drift };
    return { reason: withheld ? "its advice is withheld" : "it needs these values" };
  }
  if (workload.setAside) return { cause: "set-aside", reason: workload.setAside };
  const reason =
    obstacle ?? problem ?? (absent && notFound(party, absent)) ?? changing.map(unknownRemoval).find(Boolean);
  return reason ? { cause: "uncertain", reason } : undefined;
}

function notFound({ pod }: Party, { container }: Advice): string {
  const remedy = pod.isValues ? "Map it in manifests.values" : "If a webhook adds it, list it in injectedSidecars";
  return `its container ${container} is not there, and a pod's containers change together. ${remedy}, or exclude it`;
}

function unknownRemoval(member: Member): string | undefined {
  if (member.container.hiddenLayer !== "unknown") return undefined;
  const field = FIELDS.find((each) => advised(member, each) === null && stillSet(member.uses[each]));
  return (
    field && `its ${fieldName(field)} must go, and the chart may have a default for it. Set removeLimit in the mapping`
  );
}

function advised({ advice }: Member, field: ResourceField): number | null {
  return advice?.recommended?.[field] ?? null;
}

/** Whether the files set the field, or a layer that cannot be seen does. */
function stillSet(use: Use): boolean {
  if (use.value !== null) return true;
  const { container, advice } = use.member;
  return container.hiddenLayer !== undefined && !use.chain.at(-1)?.exists && advice?.current[use.field] != null;
}

function isDue(member: Member, wanted: (field: ResourceField) => number | null): boolean {
  return FIELDS.some((field) => {
    const use = member.uses[field];
    return !sameValue(field, wanted(field), valueBefore(use)) || (wanted(field) === null && stillSet(use));
  });
}

/** What the pod gets from the files as they are. A field that they leave out has a default: its limit, or what runs. */
export function valueBefore(use: Use): number | null {
  return effectiveValue(use, (other) => other.value);
}

export function effectiveValue(use: Use, written: (use: Use) => number | null): number | null {
  const { field, member } = use;
  const value = written(use);
  if (value !== null) return value;
  const { current, recommended } = member.advice ?? {};
  if (isLimit(field)) {
    // A limit that runs although the advice and the files have none was removed, and is not yet deployed.
    const removed = use.value !== null || recommended?.[field] === null;
    return removed ? null : (current?.[field] ?? null);
  }
  const limitField = isCpu(field) ? "cpuLimitCores" : "memoryLimitBytes";
  const hasOwnDefault = current && current[field] !== null && current[field] !== current[limitField];
  return hasOwnDefault ? current[field] : effectiveValue(member.uses[limitField], written);
}

function setGoal(use: Use, value: number | null): void {
  const { field, member } = use;
  if (value === null && !(isLimit(field) && stillSet(use))) return;
  // A CPU limit that runs but is not written down is a default, or somebody has just removed it.
  const isUnwritten =
    field === "cpuLimitCores" && value !== null && use.value === null && sameValue(field, value, valueBefore(use));
  if (isUnwritten && FIELDS.some((other) => member.uses[other].value !== null)) return;
  use.goal = { value, slot: slotToWrite(use) };
}

/** Where the value comes from. One that is not set joins its neighbours, and a locked one is overridden from above. */
function slotToWrite({ writable, member, field }: Use): Slot {
  const last = writable.at(-1) as Use["writable"][number];
  if (member.party.pod.isValues) return (writable[0] ?? last).slot;
  const hasBlock = ({ layer }: typeof last): boolean => locate(layer.document, layer.path).missing.length === 0;
  // A limit that still runs may have left the base for another overlay's sake, so the base decides on it again.
  const mayHaveLeft = isLimit(field) && member.advice?.current[field] != null;
  const preferred = last.slot.exists || mayHaveLeft ? last : (writable.find(hasBlock) ?? last);
  const above = writable.slice(0, writable.indexOf(preferred));
  return ([preferred, ...above].find(({ slot }) => !slot.locked) ?? preferred).slot;
}

function riskyCut(
  member: Member,
  include: readonly Exception[],
): { fields: ResourceField[]; reason: string } | undefined {
  const { advice, container, uses } = member;
  const cut = FIELDS.filter((field) => isBelow(field, advised(member, field), valueBefore(uses[field])));
  const describe = (fields: ResourceField[]): string =>
    fields
      .map(
        (field) =>
          `${fieldName(field)} ${quantityText(field, valueBefore(uses[field]))} → ${quantityText(field, advised(member, field))}`,
      )
      .join(", ");
  // The advice lowers nothing that runs, but the files may be ahead of the cluster.
  if (cut.length > 0 && hasFinding(advice, "trouble-after-cut")) {
    return { fields: cut, reason: `${container.name} had trouble after a cut, so this one is left: ${describe(cut)}` };
  }
  if (cut.length > 0 && hasFinding(advice, "idle") && !include.includes("idle")) {
    const reason = `${container.name} is idle and may be a standby, so this cut is left: ${describe(cut)}. --include idle makes it`;
    return { fields: cut, reason };
  }
  const cpu = cut.filter(isCpu);
  const canBeKilled = container.livenessProbe && !container.startupProbe;
  if (cpu.length === 0 || !canBeKilled || !hasFinding(advice, "startup-spike") || include.includes("startup-spike"))
    return undefined;
  const reason = `${container.name} needs CPU to start, and a liveness probe could kill a slower start, so this cut is left: ${describe(cpu)}. Add a startupProbe, or pass --include startup-spike`;
  return { fields: cpu, reason };
}

/** Advice rests on the values that run. If the files have others, somebody has changed one of the two since. */
export function driftOf(party: Party): string | undefined {
  for (const { member, field, value } of usesOf(party)) {
    const { advice } = member;
    if (!advice || value === null) continue;
    if ([advice.current[field], advice.recommended?.[field] ?? null].some((known) => sameValue(field, value, known)))
      continue;
    const difference = `${advice.container} has a ${fieldName(field)} of ${quantityText(field, value)} here, but runs with ${quantityText(field, advice.current[field])}`;
    return `${difference}. Deploy it and scan again, set its cluster in manifests.paths, or pass --include drifted`;
  }
  return undefined;
}
