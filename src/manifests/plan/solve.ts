import { distinct } from "../../lib/collections.ts";
import { type EditedDocuments, editDocuments } from "./documents.ts";
import type { Exception } from "./goals.ts";
import { type ContainerResource, type PlannedPod, resourcesOf, type SkipReason } from "./model.ts";
import { faultOf, ownSkipReason, type Thresholds } from "./validate.ts";
import { type FieldWrite, planWrites } from "./writes.ts";

interface Solution extends Pick<EditedDocuments, "edited"> {
  writes: Map<ContainerResource, FieldWrite>;
}

/**
 * Skips pods until the remaining writes harm none. A skipped pod wants the values that it has, which can
 * undo the cuts of those that share them, so each skip means planning again.
 */
export function solve(pods: PlannedPod[], thresholds: Thresholds, include: readonly Exception[]): Solution {
  for (;;) {
    const writes = planWrites(pods);
    const skips = pods.map((pod) => !pod.skip && ownSkipReason(pod, writes, thresholds, include));
    if (skips.some(Boolean)) {
      for (const [index, pod] of pods.entries()) pod.skip ??= skips[index] || undefined;
      continue;
    }

    const faulty = new Map<FieldWrite, string>();
    for (const pod of pods) {
      const fault = faultOf(pod, writes);
      if (!fault) continue;
      const reason = `in ${pod.template.title}, ${fault}. Give the workloads that share values their own`;
      for (const write of resourcesOf(pod).map((resource) => writes.get(resource)))
        if (write?.changes) faulty.set(write, reason);
    }
    if (skipRequesters(faulty, "shared")) continue;

    const changes = distinct(writes.values()).filter((write) => write.changes);
    const { edited, failures } = editDocuments(changes, writes, pods.flatMap(resourcesOf));
    if (!skipRequesters(failures, "uncertain")) return { writes, edited };
  }
}

function skipRequesters(reasons: Map<FieldWrite, string>, cause: SkipReason["cause"]): boolean {
  for (const [write, reason] of reasons) for (const pod of write.requestedBy) pod.skip ??= { cause, reason };
  return reasons.size > 0;
}
