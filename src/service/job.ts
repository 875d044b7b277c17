import type { Logger } from "pino";
import type { Config } from "../config/config.ts";
import type { Clock } from "../lib/time.ts";
import type { Database } from "../store/database.ts";

export interface JobContext {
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

/** Runs in the worker thread about once a minute, on one replica at a time, and reads from the store what is due. */
export interface Job {
  name: string;
  run(context: JobContext): Promise<void>;
}
