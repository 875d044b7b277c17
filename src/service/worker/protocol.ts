import type { StoreConnection } from "../../store/database.ts";
import type { Newcomer } from "../schedule.ts";
import type { Settings } from "../settings.ts";

export interface WorkerSetup {
  settings: Settings;
  connection: StoreConnection;
}

export interface SourceTask {
  kind: "source";
  key: string;
  newcomer: Newcomer | undefined;
}

export type Task = SourceTask | { kind: "reports"; sourcesTried: boolean };

/** `busy`: another holds the lock. `interrupted`: the store or the lock was lost, so nothing could be recorded. */
export type TaskResult = "success" | "failure" | "not-due" | "busy" | "interrupted";

export interface TaskMessage {
  id: number;
  task: Task;
  /** The service's clock, which a thread cannot share. */
  now: number;
}

export type WorkerMessage = { id: number; result: TaskResult } | { source: string; queryOutcome: string };
