import { DAY, floorTo } from "../../lib/time.ts";
import type { Grid, RangeSeries } from "../../prometheus/types.ts";
import { maxAcross } from "../fold.ts";

/** What kube-state-metrics said of one container of one pod at each step. A metric that is not kept is missing. */
export interface KillEvidence {
  /** The previous run ended in a kill. This is a state, which lasts until the next restart. */
  lastKilled?: Float64Array;
  lastEndedOtherwise?: Float64Array;
  /** The current run ended in a kill, which is all that a Job's pod ever shows. */
  killedNow?: Float64Array;
  lastEndedAt?: Float64Array;
  restarts?: Float64Array;
  limit?: Float64Array;
}

export interface SeenKill {
  /** The same at every sighting of this kill, so that pieces can be collected in any order. */
  mark: string;
  at: number;
  seenAt: number;
  memoryLimitBytes: number | null;
  /** It was already there when the pod was first seen, with no time of its own, so it may be much older than `at`. */
  undated: "lastKilled" | "killedNow" | undefined;
}

export function findKills(evidence: KillEvidence, grid: Grid): SeenKill[] {
  const at = (signal: keyof KillEvidence, step: number): number | undefined => {
    const value = evidence[signal]?.[step];
    return Number.isNaN(value) ? undefined : value;
  };
  const kills = new Map<string, SeenKill>();
  const firstSeen = maxAcross(Object.values(evidence)).findIndex((value) => !Number.isNaN(value));
  const note = (mark: string, step: number, signal: SeenKill["undated"], endedAt?: number): void => {
    const seenAt = grid.start + (step + 1) * grid.step;
    if (kills.has(mark)) return;
    const undated = step === firstSeen && !endedAt ? signal : undefined;
    kills.set(mark, {
      mark,
      at: Math.round(endedAt ?? seenAt),
      seenAt,
      memoryLimitBytes: at("limit", step) ?? null,
      undated,
    });
  };

  for (let step = 0; step < (grid.end - grid.start) / grid.step; step++) {
    // A restart makes it the last kill, which has a time. A gap in the scrapes can hide that, and the next kill replace it.
    if (at("killedNow", step) && !at("lastKilled", step) && !at("lastKilled", step + 1))
      note(`run ${(at("restarts", step) ?? 0) + 1}`, step, "killedNow");
    if (!at("lastKilled", step)) continue;
    // With two reasons in a step, a kill that stood before it has just been replaced by another ending.
    if (at("lastEndedOtherwise", step) && (step === 0 || at("lastKilled", step - 1))) continue;
    const reportedAt = at("lastEndedAt", step) ?? 0;
    // A container that never ran has the year 1 as its time.
    const endedAt = reportedAt > 0 && reportedAt < grid.end + DAY ? reportedAt : undefined;
    note(endedAt ? `at ${endedAt}` : `run ${at("restarts", step) ?? 1}`, step, "lastKilled", endedAt);
  }
  return [...kills.values()];
}

/** Kills of a process that the container outlived, from one series of `container_oom_events_total`. */
export function findProcessKills(
  { labels, values }: RangeSeries,
  limits: Float64Array | undefined,
  grid: Grid,
): SeenKill[] {
  let known = values[0] || 0;
  return [...values].flatMap((count, step) => {
    const hasRisen = count > known;
    if (!Number.isNaN(count)) known = count;
    if (!hasRisen) return [];
    const at = grid.start + (step + 1) * grid.step;
    const mark = `process ${labels.name ?? floorTo(at, DAY)} ${count}`;
    return { mark, at, seenAt: at, memoryLimitBytes: limits?.[step] || null, undated: undefined };
  });
}
