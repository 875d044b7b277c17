import { floorTo, MINUTE } from "../lib/time.ts";
import type { RunState } from "../store/advice/runs.ts";

// The samples of a step arrive a little after it ends.
const AFTER_STEP = MINUTE;
const FIRST_RETRY = MINUTE;
const LONGEST_RETRY = 10 * MINUTE;

/** Worked out from the stored state alone, so downtime is caught up with one run and every replica agrees. */
export function nextRunAt(run: RunState, now: number, interval: number): number {
  const { startedAt, finishedAt, failures } = run;
  // A run that is marked as running is due too: if its lock can be had, its process has died.
  if (run.running || run.requested || startedAt === null || finishedAt === null) return now;
  const clockWasSetBack = finishedAt > now + interval;
  if (clockWasSetBack) return now;
  const regular = floorTo(finishedAt - AFTER_STEP, interval) + interval + AFTER_STEP;
  if (failures === 0) return regular;
  return Math.min(regular, finishedAt + Math.min(FIRST_RETRY * 2 ** (failures - 1), LONGEST_RETRY));
}

/** When and how a process started that has yet to try a source. */
export interface ProcessStart {
  startedAt: number;
  settingsHash: string;
}

/** A new process collects at once, unless another replica has done that since, under the same settings. */
export function isDue(run: RunState, now: number, interval: number, processStart: ProcessStart | undefined): boolean {
  if (nextRunAt(run, now, interval) <= now) return true;
  if (!processStart) return false;
  return run.settingsHash !== processStart.settingsHash || (run.finishedAt ?? 0) < Math.floor(processStart.startedAt);
}
