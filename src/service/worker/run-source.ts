import type { Logger } from "pino";
import { ExplainedError } from "../../lib/errors.ts";
import { roundTo } from "../../lib/rounding.ts";
import { type Clock, fromIso, HOUR } from "../../lib/time.ts";
import { diagnose, unreadable } from "../../pipeline/diagnose/diagnose.ts";
import { type Collection, collectSource, dataEndOf, type Engine, lastCollection } from "../../pipeline/engine.ts";
import { helpToPublish, publishAdvice } from "../../pipeline/publish.ts";
import { verifyShare } from "../../pipeline/verify/rotation.ts";
import { openSource, type Source } from "../../prometheus/source.ts";
import { PrometheusError } from "../../prometheus/types.ts";
import {
  finishRun,
  type RunState,
  readRuns,
  saveProgress,
  saveSettingsHash,
  startRun,
} from "../../store/advice/runs.ts";
import { readDiagnoses, saveDiagnosis } from "../../store/checks/diagnoses.ts";
import type { Store } from "../../store/connect.ts";
import type { Database, RunProgress } from "../../store/database.ts";
import { StoreUnavailableError } from "../../store/failures.ts";
import { prune } from "../../store/prune.ts";
import { isDue } from "../schedule.ts";
import type { Settings } from "../settings.ts";
import type { SourceTask, TaskResult } from "./thread.ts";

export interface TaskContext {
  settings: Settings;
  store: Store;
  engine: Engine;
  clock: Clock;
  log: Logger;
  onQuery(source: string, outcome: string): void;
}

interface SourceRun extends TaskContext {
  key: string;
  /** The end of the window, before rounding. */
  at: number;
  /** Aborts if the source's lock is lost. */
  lost: AbortSignal;
  reportProgress(progress: RunProgress): void;
}

/** One run of one source, if it is still due now that its lock is held. */
export async function runSource(
  context: TaskContext,
  { key, processStart }: SourceTask,
  lost: AbortSignal,
): Promise<TaskResult> {
  const { settings, store, clock, log } = context;
  const { db } = store;
  const startedAt = clock();
  const state = (await readRuns(db)).get(key) as RunState;
  if (!isDue(state, startedAt, settings.options.collectEvery, processStart)) return "not-due";

  await startRun(db, key, startedAt);
  log.info(state.running ? "Collecting, after a run that did not finish" : "Collecting");
  const run = { ...context, key, lost, at: settings.options.at ?? startedAt, reportProgress: progressSaver(db, key) };
  let failure: string | null = null;
  try {
    const source = open(run);
    if (processStart && state.settingsHash !== settings.hash)
      await optionalStep(run, "Publishing again", () => republish(run, source));
    const collection = await collect(run, source, state.requested).catch(async (error) => {
      await optionalStep(run, "Diagnosing", () => updateDiagnosis(run, source, error));
      throw error;
    });
    for (const notice of collection.identityNotices) log.warn(notice);
    if (collection.fetchRest) {
      await publishSource(run, collection);
      await collection.fetchRest();
    }
    await publishSource(run, collection, { countsNodes: true });
    await optionalStep(run, "Verifying", () => verifyDue(run, source, collection));
    const isAskedFor = state.requested || state.failures > 0 || state.settingsHash !== settings.hash;
    await optionalStep(run, "Diagnosing", () => renewDiagnosis(run, source, isAskedFor));
    await optionalStep(run, "Pruning", () => prune(store, dataEndOf(collection)));
  } catch (error) {
    lost.throwIfAborted();
    log.error({ err: error }, "Collection failed. The last advice is still served, and it will be tried again");
    failure = explain(error);
  }
  await finishRun(db, key, { at: clock(), durationSeconds: roundTo(clock() - startedAt, 3), error: failure });
  await optionalStep(run, "Tidying the store", store.tidy);
  return failure === null ? "success" : "failure";
}

/** For a replica that did not get the source's lock. If it fails, the holder does that cluster itself. */
export async function helpWithSource({ engine, settings, log }: TaskContext, { key }: SourceTask): Promise<void> {
  const request = { sourceKey: key, settingsHash: settings.hash, namespaces: settings.options.namespace };
  try {
    for await (const cluster of helpToPublish(engine, request))
      log.info({ cluster }, "Advised a cluster for the replica that collects this source");
  } catch (error) {
    log.warn({ err: error }, "Could not finish a cluster's advice. The replica that collects this source will make it");
  }
}

function open({ settings, key, lost, onQuery }: SourceRun): Source {
  return openSource(settings.sources.get(key) ?? {}, {
    signal: lost,
    onRequest: ({ outcome }) => onQuery(key, outcome),
  });
}

/** So that new settings take effect even while Prometheus is down. */
async function republish(run: SourceRun, source: Source): Promise<void> {
  const last = await lastCollection(run.engine, source, run.settings.options.namespace);
  if (last && last.snapshots.length > 0 && last.window.end <= run.at) await publishSource(run, last);
}

function collect(
  { engine, settings, at, reportProgress }: SourceRun,
  source: Source,
  isRequested: boolean,
): Promise<Collection> {
  return collectSource(engine, source, {
    at,
    atIsChosen: settings.options.at !== undefined,
    namespaces: settings.options.namespace,
    thorough: true,
    defersChanges: true,
    publishes: true,
    readsNodes: true,
    configuredKeys: settings.configuredKeys,
    asksAll: isRequested,
    onProgress: (done, total) => reportProgress({ phase: "collecting", done, total }),
  });
}

/** For a step whose failure does not make the advice wrong. */
async function optionalStep({ log }: SourceRun, step: string, work: () => Promise<unknown>): Promise<void> {
  await work().catch((error) => log.warn({ err: error }, `${step} failed. The run goes on without it`));
}

/** Every reader of the API sees this. */
function explain(error: unknown): string {
  if (error instanceof StoreUnavailableError) return "The store did not answer. The service's log has the cause.";
  return error instanceof ExplainedError
    ? error.message
    : "The collection failed unexpectedly. The service's log has the cause.";
}

const SAVE_EVERY_MS = 1000;

/** Progress goes through the store, so that every replica can show it. */
function progressSaver(db: Database, key: string): (progress: RunProgress) => void {
  let nextAt = 0;
  return (progress) => {
    if (performance.now() < nextAt) return;
    nextAt = performance.now() + SAVE_EVERY_MS;
    // A store that is down also fails the run, which reports it.
    saveProgress(db, key, progress).catch(() => {});
  };
}

async function publishSource(run: SourceRun, collection: Collection, { countsNodes = false } = {}): Promise<void> {
  const { engine, settings, clock, log } = run;
  const { generation, containers, saveNodes } = await publishAdvice(engine, collection, {
    now: clock(),
    configuredKeys: settings.configuredKeys,
    settingsHash: settings.hash,
    countsNodes,
    onProgress({ done, total }): void {
      run.lost.throwIfAborted();
      run.reportProgress({ phase: "publishing", done, total });
    },
  });
  await saveSettingsHash(engine.db, run.key, settings.hash);
  log.info({ generation, containers }, "Published advice");
  await optionalStep(run, "Counting nodes", saveNodes);
}

/** Workloads that differ are collected again, so the advice is then published again. */
async function verifyDue(run: SourceRun, source: Source, collection: Collection): Promise<void> {
  const { engine, clock, settings, log } = run;
  const counts = await verifyShare({ engine, source, collection }, clock(), settings.options.collectEvery);
  log.debug(counts, "Ran the 7-day queries that were due");
  if (!counts.repaired && !counts.differs) return;
  log.warn(counts, "Stored history differed from the 7-day queries");
  await publishSource(run, collection, { countsNodes: true });
}

/** A diagnosis costs Prometheus about as much as the rest of an hourly run, and a healthy set-up changes seldom. */
const DIAGNOSE_EVERY = 6 * HOUR;

async function renewDiagnosis(run: SourceRun, source: Source, isAskedFor: boolean): Promise<void> {
  const last = (await readDiagnoses(run.store.db)).get(run.key);
  const isFresh = last && last.status !== "error" && Math.abs(run.at - fromIso(last.at)) < DIAGNOSE_EVERY;
  if (isAskedFor || !isFresh) await updateDiagnosis(run, source);
}

/** `failure` is what ended the collection, if anything did. A server that was just given up on is not asked again. */
async function updateDiagnosis(run: SourceRun, source: Source, failure?: unknown): Promise<void> {
  const { at, key, settings, store } = run;
  const gaveUp =
    failure instanceof PrometheusError && ["unreachable", "unauthorized", "partial"].includes(failure.kind);
  const diagnosis = gaveUp
    ? unreadable(source.prometheus.address, at, failure)
    : await diagnose(source, { at, namespaces: settings.options.namespace });
  await saveDiagnosis(store.db, key, diagnosis);
}
