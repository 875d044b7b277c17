import type { Config } from "../config/config.ts";
import type { WorkloadId } from "../kubernetes/workload.ts";
import type { PublishedItem } from "../store/advice/generations.ts";
import type { Database } from "../store/database.ts";
import type { Clock, TimeRange } from "../time.ts";

export interface PublishedWorkload {
  window: TimeRange;
  containers: PublishedItem[];
}

export interface ApiContext {
  db: Database;
  config: Config;
  clock: Clock;
  advice: {
    /** Throws a 404 problem for a workload that is not published. */
    workload(id: WorkloadId): PublishedWorkload;
    /** Call after a write that changes what the API serves, such as a snooze. */
    refresh(): Promise<void>;
  };
}
