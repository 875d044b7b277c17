import { DAY } from "../../time.ts";
import type { Database } from "../database.ts";
import { pruneAdviceHistory } from "./advice-history.ts";
import { pruneDailyTotals } from "./daily-totals.ts";

export const ADVICE_RETENTION_DAYS = 400;

export async function pruneAdvice(db: Database, now: number): Promise<void> {
  const before = now - ADVICE_RETENTION_DAYS * DAY;
  await pruneAdviceHistory(db, before);
  await pruneDailyTotals(db, before);
}
