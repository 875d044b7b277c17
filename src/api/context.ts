import type { Config } from "../config/config.ts";
import type { Clock } from "../lib/time.ts";
import type { Database } from "../store/database.ts";
import type { LiveAdvice } from "./catalog/live-advice.ts";
import type { SourceStatus } from "./schemas/replies.ts";

export interface ApiContext {
  db: Database;
  config: Config;
  clock: Clock;
  advice: LiveAdvice;
  service: ServiceState;
}

/** What the API may know and ask of the service around it. */
export interface ServiceState {
  embedded: boolean;
  storeAnswers(): boolean;
  /** As last read from the store, so it also answers while the store is down. */
  sources(): SourceStatus[];
  /** Resolves to the seconds to wait if the last request was too recent, else to 0. */
  requestCollection(): Promise<number>;
  /** The process's own metrics, in Prometheus's text format. */
  metrics(): Promise<string>;
}
