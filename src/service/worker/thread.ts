import { Worker } from "node:worker_threads";
import { packagePath } from "../../lib/package-root.ts";
import type { StoreConnection } from "../../store/database.ts";
import type { ProcessStart } from "../schedule.ts";
import type { Settings } from "../settings.ts";

/** The serving thread's handle on the worker, which it starts when there is work and again after a crash. */
export class WorkerThread {
  private readonly waiting = new Map<number, { resolve(result: TaskResult): void; reject(error: unknown): void }>();
  private worker: Worker | undefined;
  private nextId = 0;
  private stopped = false;

  constructor(
    private readonly setup: WorkerSetup,
    private readonly onQuery: (source: string, outcome: string) => void,
  ) {}

  /** Rejects only if the thread crashes. */
  async run(task: Task, now: number): Promise<TaskResult> {
    if (this.stopped) return "interrupted";
    this.worker ??= this.start();
    const order: TaskMessage = { id: this.nextId++, task, now };
    this.worker.postMessage(order);
    return new Promise((resolve, reject) => this.waiting.set(order.id, { resolve, reject }));
  }

  /** Cuts work short. Its connections close, which frees its locks and undoes what it had not committed. */
  async stop(): Promise<void> {
    this.stopped = true;
    await this.worker?.terminate();
  }

  private start(): Worker {
    const worker = new Worker(packagePath("dist/src/service/worker/main.js"), {
      workerData: this.setup,
      execArgv: [],
    });
    let crash: unknown = new Error("The worker thread exited.");
    worker.on("message", (report: WorkerMessage) => {
      if ("source" in report) return this.onQuery(report.source, report.queryOutcome);
      this.waiting.get(report.id)?.resolve(report.result);
      this.waiting.delete(report.id);
    });
    worker.on("error", (error) => {
      crash = error;
    });
    worker.on("exit", () => {
      this.worker = undefined;
      for (const { resolve, reject } of this.waiting.values()) this.stopped ? resolve("interrupted") : reject(crash);
      this.waiting.clear();
    });
    return worker;
  }
}

export interface WorkerSetup {
  settings: Settings;
  connection: StoreConnection;
}

export interface SourceTask {
  kind: "source";
  key: string;
  processStart: ProcessStart | undefined;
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
