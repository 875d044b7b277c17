import { DAY } from "../../time.ts";
import { ADVICE_RETENTION_DAYS } from "../advice/prune.ts";
import type { Database } from "../database.ts";

export async function pruneReports(db: Database, now: number): Promise<void> {
  const before = Math.floor(now - ADVICE_RETENTION_DAYS * DAY);
  await db.deleteFrom("report_runs").where("made_at", "<", before).execute();
  await db.deleteFrom("outcomes").where("changed_at", "<", before).execute();
  await db.deleteFrom("snoozes").where("until", "<", before).execute();
}
