import { describeDuration } from "../lib/text.ts";
import { toIso } from "../lib/time.ts";

export interface Freshness {
  source: string;
  /** The end of the collected data; undefined if there is none. */
  collectedAt: number | undefined;
  /** When kube-state-metrics last reported. */
  stateAt: number | undefined;
}

/** Empty if the source's data is fresh. */
export function staleWarnings({ source, collectedAt, stateAt }: Freshness, now: number, staleAfter: number): string[] {
  if (collectedAt === undefined || stateAt === undefined) {
    return [`Nothing has been collected from ${source}, so its workloads are missing here.`];
  }
  const age = (at: number): string => `${toIso(at)}, ${describeDuration(now - at)} before this report`;
  if (now - collectedAt > staleAfter) return [`The data from ${source} ends at ${age(collectedAt)}.`];
  if (now - stateAt > staleAfter) return [`In ${source}, kube-state-metrics last reported at ${age(stateAt)}.`];
  return [];
}
