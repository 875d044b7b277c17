import { getOrAdd } from "../../lib/collections.ts";
import { isLimit, sameValue, sizeOf } from "../../model/resources.ts";
import { valueBefore } from "./goals.ts";
import { type Party, type Use, usesOf } from "./model.ts";
import type { Slot } from "./slots.ts";

/** What a slot gets: the greatest of what its readers want. */
export interface FieldWrite {
  slot: Slot;
  value: number | null;
  /** False if it has that value already. */
  changes: boolean;
  /** For a limit that goes: a null takes its place, since deleting its key would bring another one back. */
  needsNull: boolean;
  /** An anchor can make one value both a request and a limit. */
  isRequest: boolean;
  sharedBy: "pods" | "containers" | undefined;
  /** The reader whose value it is. */
  greatest: Use;
  /** The pods whose advice asked for the write. */
  askedBy: Set<Party>;
}

export function goalOf(use: Use): Use["goal"] {
  return use.member.party.hold ? undefined : use.goal;
}

/** A field with no goal wants what it has, so nothing that it reads is lowered. */
function wantOf(use: Use): number | null {
  const goal = goalOf(use);
  if (goal) return goal.value;
  return isLimit(use.field) ? use.value : valueBefore(use);
}

/** The write that each use would read, if it reads one. */
export function planWrites(parties: Party[]): Map<Use, FieldWrite> {
  const uses = parties.flatMap(usesOf);
  const askers = new Map<Slot, Set<Party>>();
  for (const use of uses) {
    const goal = goalOf(use);
    if (goal) getOrAdd(askers, goal.slot, () => new Set()).add(use.member.party);
  }
  const readers = new Map<Slot, Use[]>();
  for (const use of uses) {
    const slot = use.chain.find((candidate) => askers.has(candidate));
    if (slot) getOrAdd(readers, slot, () => []).push(use);
  }

  const writes = new Map<Use, FieldWrite>();
  for (const [slot, reading] of readers) {
    const size = (use: Use): number => sizeOf(use.field, wantOf(use));
    const greatest = reading.reduce((best, use) =>
      size(use) > size(best) || (size(use) === size(best) && goalOf(use) && !goalOf(best)) ? use : best,
    );
    const value = wantOf(greatest);
    const changes = slot.exists
      ? !sameValue(greatest.field, value, greatest.value)
      : value !== null ||
        reading.some((use) => use.value !== null || (goalOf(use)?.value === null && use.member.container.hiddenLayer));
    const others = reading.filter(({ member }) => member !== greatest.member);
    const inOtherPods = others.some(({ member }) => member.party.pod.title !== greatest.member.party.pod.title);
    const write: FieldWrite = {
      slot,
      value,
      changes,
      needsNull:
        !slot.exists || reading.some((use) => use.hidesValue || use.member.container.hiddenLayer === "override"),
      isRequest: reading.some(({ field }) => !isLimit(field)),
      sharedBy: inOtherPods ? "pods" : others.length > 0 ? "containers" : undefined,
      greatest,
      askedBy: askers.get(slot) as Set<Party>,
    };
    for (const use of reading) writes.set(use, write);
  }
  return writes;
}

/** What the files would say. */
export function writtenValue(use: Use, writes: Map<Use, FieldWrite>): number | null {
  const write = writes.get(use);
  return write?.changes ? write.value : use.value;
}
