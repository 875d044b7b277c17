import { createHash } from "node:crypto";
import { type TimeRange, WEEK } from "../../lib/time.ts";
import type { VerifyResult } from "../../model/schemas/query-answer.ts";
import { type WorkloadId, workloadKey } from "../../model/workload.ts";
import { findRotation, saveRotation } from "../../store/checks/query-answers.ts";
import { type Verification, verify } from "./verify.ts";

/** After an outage, a run takes this many shares, so that a server that has just recovered gets no burst. */
const CATCH_UP_SHARES = 2;

/** The stretch of the weekly round that a run covers: from where the last one stopped, up to the next run. */
export function shareOf(doneUntil: number | undefined, now: number, intervalSeconds: number): TimeRange {
  const next = Math.floor(now + intervalSeconds);
  // Whole weeks can be skipped, since the round repeats.
  const start = doneUntil === undefined ? Math.floor(now) : next - ((next - doneUntil) % WEEK);
  return { start, end: Math.max(start, Math.min(next, start + CATCH_UP_SHARES * intervalSeconds)) };
}

/** Each workload has a fixed second of the week, so one that comes or goes moves no other. */
export function isInShare(workload: WorkloadId, { start, end }: TimeRange): boolean {
  const second = createHash("sha256").update(workloadKey(workload)).digest().readUInt32BE() % WEEK;
  return Math.floor((end - second) / WEEK) > Math.floor((start - second) / WEEK);
}

/** Verifies the workloads whose turn it is, and counts the containers by outcome. */
export async function verifyShare(
  verification: Verification,
  now: number,
  intervalSeconds: number,
): Promise<Partial<Record<VerifyResult, number>>> {
  const { db } = verification.engine;
  const { sourceId } = verification.collection;
  const share = shareOf(await findRotation(db, sourceId), now, intervalSeconds);
  // First, so that a query that brings the server down is not sent again at every run.
  await saveRotation(db, sourceId, share.end);
  const counts: Partial<Record<VerifyResult, number>> = {};
  for await (const verified of verify(verification, (workload) => isInShare(workload, share))) {
    for (const { outcome } of verified) counts[outcome] = (counts[outcome] ?? 0) + 1;
  }
  return counts;
}
