import { isSample } from "../../lib/statistics.ts";
import type { HeapChange } from "../../model/schemas/outcome.ts";
import { showsHeap, type Timeline } from "../../model/timeline.ts";

/** A heap is not in a pod's spec, so only its own series show whether it changed with the resources. */
export function heapAround(before: Timeline, after: Timeline): HeapChange | undefined {
  if (!showsHeap(before.hours)) return undefined;
  const ceiling = ({ hours }: Timeline): number | null => hours.heapCeiling.findLast(isSample) ?? null;
  return { fromBytes: ceiling(before), toBytes: ceiling(after) };
}
