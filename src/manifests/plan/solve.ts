import { distinct } from "../../lib/collections.ts";
import { type EditedDocuments, editDocuments } from "./documents.ts";
import type { Exception } from "./goals.ts";
import { type Hold, type Party, type Use, usesOf } from "./model.ts";
import { faultOf, ownObjection, type Thresholds } from "./objections.ts";
import { type FieldWrite, planWrites } from "./writes.ts";

interface Solution extends Pick<EditedDocuments, "edited"> {
  writes: Map<Use, FieldWrite>;
}

/**
 * Holds pods until the remaining writes harm none. A held pod wants the values that it has, which can
 * undo the cuts of those that share them, so each hold means planning again.
 */
export function solve(parties: Party[], thresholds: Thresholds, include: readonly Exception[]): Solution {
  for (;;) {
    const writes = planWrites(parties);
    const objections = parties.map((party) => !party.hold && ownObjection(party, writes, thresholds, include));
    if (objections.some(Boolean)) {
      for (const [index, party] of parties.entries()) party.hold ??= objections[index] || undefined;
      continue;
    }

    const faulty = new Map<FieldWrite, string>();
    for (const party of parties) {
      const fault = faultOf(party, writes);
      if (!fault) continue;
      const reason = `in ${party.pod.title}, ${fault}. Give the workloads that share values their own`;
      for (const write of usesOf(party).map((use) => writes.get(use))) if (write?.changes) faulty.set(write, reason);
    }
    if (holdAskers(faulty, "shared")) continue;

    const changes = distinct(writes.values()).filter((write) => write.changes);
    const { edited, failures } = editDocuments(changes, writes, parties.flatMap(usesOf));
    if (!holdAskers(failures, "uncertain")) return { writes, edited };
  }
}

function holdAskers(reasons: Map<FieldWrite, string>, cause: Hold["cause"]): boolean {
  for (const [write, reason] of reasons) for (const party of write.askedBy) party.hold ??= { cause, reason };
  return reasons.size > 0;
}
