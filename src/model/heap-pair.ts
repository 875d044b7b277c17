import type { Resources } from "./resources.ts";

/** A heap's ceiling, and the memory resources that are safe with it. */
export interface MemoryPair extends Pick<Resources, "memoryRequestBytes" | "memoryLimitBytes"> {
  heapBytes: number;
}

/**
 * What each container gets where several read one heap flag: the largest heap, with the most room that any of them needs
 * beside it. The largest limit would not do, since it may belong to a smaller heap.
 */
export function pairsWithOneHeap(pairs: readonly MemoryPair[]): MemoryPair[] {
  const heapBytes = Math.max(...pairs.map((pair) => pair.heapBytes));
  const limit = heapBytes + Math.max(...pairs.map((pair) => (pair.memoryLimitBytes ?? 0) - pair.heapBytes));
  return pairs.map(({ memoryRequestBytes: request, memoryLimitBytes: ownLimit, heapBytes: ownHeap }) => ({
    heapBytes,
    memoryRequestBytes: request && (request === ownLimit ? limit : request + heapBytes - ownHeap),
    memoryLimitBytes: ownLimit && limit,
  }));
}

/** Whether a limit covers a fixed heap when it is full. The heap's part of the peak is not known, so none is assumed. */
export function coversFullHeap(limitBytes: number, heapBytes: number, peakBytes: number): boolean {
  return limitBytes >= heapBytes + peakBytes;
}
