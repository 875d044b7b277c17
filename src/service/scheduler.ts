import pLimit from "p-limit";
import type { Logger } from "pino";
import { type Clock, MINUTE } from "../lib/time.ts";
import { finishRun, type RunState } from "../store/advice/runs.ts";
import type { Store } from "../store/connect.ts";
import { withSourceLock } from "../store/locks.ts";
import type { Metrics } from "./metrics.ts";
import { isDue, type ProcessStart } from "./schedule.ts";
import type { Settings } from "./settings.ts";
import type { StoreWatch } from "./store-watch.ts";
import { type TaskResult, WorkerThread } from "./worker/thread.ts";

interface SchedulerParts {
  settings: Settings;
  store: Store;
  watch: StoreWatch;
  metrics: Metrics;
  clock: Clock;
  log: Logger;
}

const SOURCES_AT_ONCE = 3;

/** Hands the worker whatever the store says is due. Each source has one task at a time, and so have the reports. */
export class Scheduler {
  readonly #parts: SchedulerParts;
  readonly #worker: WorkerThread;
  readonly #processStart: ProcessStart;
  readonly #untried: Set<string>;
  readonly #sourceTasks = new Map<string, Promise<void>>();
  // Sources that are down wait out their time-outs in a queue of their own.
  readonly #queues = { healthy: pLimit(SOURCES_AT_ONCE), failing: pLimit(SOURCES_AT_ONCE) };
  #reportsTask: Promise<void> | undefined;
  #reportsRanAt = Number.NEGATIVE_INFINITY;

  constructor(parts: SchedulerParts) {
    const { settings, store, metrics, clock } = parts;
    this.#parts = parts;
    this.#worker = new WorkerThread({ settings, connection: store.connection }, metrics.countQuery);
    this.#processStart = { startedAt: clock(), settingsHash: settings.hash };
    this.#untried = new Set(settings.sources.keys());
  }

  /** Starts what is due, and does not wait for it. */
  tick(): void {
    this.#startSources();
    if (Math.abs(this.#parts.clock() - this.#reportsRanAt) >= MINUTE) this.#startReports();
  }

  /** Runs the collections that are due and then the reports, and waits for them. */
  async runDue(): Promise<void> {
    await Promise.all(this.#sourceTasks.values());
    await this.#parts.watch.refresh();
    this.#startSources();
    await Promise.all([...this.#sourceTasks.values(), this.#reportsTask]);
    this.#startReports();
    await this.#reportsTask;
    await this.#parts.watch.refresh();
  }

  async stop(): Promise<void> {
    await this.#worker.stop();
    await Promise.all([...this.#sourceTasks.values(), this.#reportsTask]);
  }

  #startSources(): void {
    const { settings, watch, clock } = this.#parts;
    if (!watch.answers) return;
    for (const key of settings.sources.keys()) {
      const run = watch.runs.get(key) as RunState;
      if (this.#sourceTasks.has(key)) continue;
      const processStart = this.#untried.has(key) ? this.#processStart : undefined;
      if (isDue(run, clock(), settings.options.collectEvery, processStart)) {
        const queue = run.failures > 0 ? this.#queues.failing : this.#queues.healthy;
        const task = queue(() => this.#runSource(key, processStart)).catch((error) => this.#logFailure(key, error));
        this.#sourceTasks.set(
          key,
          task.finally(() => this.#sourceTasks.delete(key)),
        );
      } else {
        this.#untried.delete(key);
      }
    }
  }

  async #runSource(key: string, processStart: ProcessStart | undefined): Promise<void> {
    const { metrics, watch, clock } = this.#parts;
    const result = await this.#worker
      .run({ kind: "source", key, processStart }, clock())
      .catch((error) => this.#recordCrash(key, error));
    if (result === "busy" || result === "interrupted") return;
    if (result !== "not-due") metrics.countRun(key, result);
    this.#untried.delete(key);
    await watch.refresh();
  }

  /** As a failed run, so that a source that always crashes the worker is not tried again at once. */
  async #recordCrash(key: string, crash: unknown): Promise<TaskResult> {
    const { store, clock, log } = this.#parts;
    log.error({ source: key, err: crash }, "The worker thread crashed");
    const error = "The worker thread crashed. The service's log has the cause.";
    await withSourceLock(store, key, () => finishRun(store.db, key, { at: clock(), durationSeconds: null, error }));
    return "failure";
  }

  #startReports(): void {
    const { watch, clock } = this.#parts;
    if (!watch.answers) return;
    this.#reportsRanAt = clock();
    this.#reportsTask ??= this.#worker
      .run({ kind: "reports", sourcesTried: this.#untried.size === 0 }, clock())
      .catch((error) => this.#logFailure("reports", error))
      .then(() => {
        this.#reportsTask = undefined;
      });
  }

  #logFailure(task: string, error: unknown): void {
    this.#parts.log.error({ task, err: error }, "A task failed");
  }
}
