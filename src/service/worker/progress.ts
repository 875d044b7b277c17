import { saveProgress } from "../../store/advice/runs.ts";
import type { Progress } from "../../store/advice/tables.ts";
import type { Database } from "../../store/database.ts";

const SAVE_EVERY_MS = 1000;

/** Progress goes through the store, so that every replica can show it. */
export function progressSaver(db: Database, key: string): (progress: Progress) => void {
  let nextAt = 0;
  return (progress) => {
    if (performance.now() < nextAt) return;
    nextAt = performance.now() + SAVE_EVERY_MS;
    // A store that is down also fails the run, which reports it.
    saveProgress(db, key, progress).catch(() => {});
  };
}
