import type { Logger } from "pino";
import type { Config } from "../../config/config.ts";
import type { Clock } from "../../lib/time.ts";
import type { Engine } from "../../pipeline/engine.ts";
import type { RunProgress } from "../../store/advice/tables.ts";
import type { Store } from "../../store/connect.ts";
import type { Database } from "../../store/database.ts";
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

export interface ReportTaskContext {
  db: Database;
  config: Config;
  clock: Clock;
  log: Logger;
  /** Every source has been tried since this process started, so the advice is as fresh as it can be. */
  sourcesTried: boolean;
  /** The keys of the configured sources. */
  sources: readonly string[];
  /** The age at which data is stale. */
  staleAfter: number;
}
