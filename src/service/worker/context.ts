import type { Logger } from "pino";
import type { Clock } from "../../lib/time.ts";
import type { Engine } from "../../pipeline/engine.ts";
import type { RunProgress } from "../../store/advice/tables.ts";
import type { Store } from "../../store/connect.ts";
import type { Settings } from "../settings.ts";

export interface TaskContext {
  settings: Settings;
  store: Store;
  engine: Engine;
  clock: Clock;
  log: Logger;
  onQuery(source: string, outcome: string): void;
}

export interface SourceRun extends TaskContext {
  key: string;
  /** The end of the window, before rounding. */
  at: number;
  /** Aborts if the source's lock is lost. */
  lost: AbortSignal;
  reportProgress(progress: RunProgress): void;
}
