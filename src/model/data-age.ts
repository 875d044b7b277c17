import { describeDuration } from "../lib/text.ts";
import { toIso } from "../lib/time.ts";

/** How far a source's data goes. */
export interface DataTimes {
  /** The last step with a usage sample. */
  usageAt: number;
  /** The last step that kube-state-metrics reported. */
  stateAt: number;
}

/** Advice is as old as the older of the two. */
export function dataAtOf({ usageAt, stateAt }: DataTimes): number {
  return Math.min(usageAt, stateAt);
}

/** Which exporters were already silent `lagSeconds` before the window's end, as sentences. */
export function describeSilence({ usageAt, stateAt }: DataTimes, end: number, lagSeconds: number): string[] {
  const since = (at: number): string => `${toIso(at)}, ${describeDuration(end - at)} before the window's end`;
  return [
    end - usageAt >= lagSeconds && `Usage is as of ${since(usageAt)}: cAdvisor has not reported since.`,
    end - stateAt >= lagSeconds &&
      `Workloads and their settings are as of ${since(stateAt)}: kube-state-metrics has not reported since.`,
  ].filter((sentence) => sentence !== false);
}
