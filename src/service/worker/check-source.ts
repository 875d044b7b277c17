import { fromIso, HOUR } from "../../lib/time.ts";
import { diagnose, unreadable } from "../../pipeline/diagnose/diagnose.ts";
import type { Collection } from "../../pipeline/engine.ts";
import { verifyShare } from "../../pipeline/verify/rotation.ts";
import type { Source } from "../../prometheus/source.ts";
import { PrometheusError } from "../../prometheus/types.ts";
import { readDiagnoses, saveDiagnosis } from "../../store/checks/diagnoses.ts";
import type { SourceRun } from "./context.ts";

/** Before publishing, so that the advice rests on whatever this repairs. */
export async function verifyDue(run: SourceRun, source: Source, collection: Collection): Promise<void> {
  const { engine, clock, settings, log } = run;
  const counts = await verifyShare({ engine, source, collection }, clock(), settings.options.collectEvery);
  if (counts.repaired || counts.differs) log.warn(counts, "Stored history differed from the 7-day queries");
  else log.debug(counts, "Ran the 7-day queries that were due");
}

/** A diagnosis costs Prometheus about as much as the rest of an hourly run, and a healthy set-up changes seldom. */
const DIAGNOSE_EVERY = 6 * HOUR;

export async function renewDiagnosis(run: SourceRun, source: Source, isAskedFor: boolean): Promise<void> {
  const last = (await readDiagnoses(run.store.db)).get(run.key);
  const isFresh = last && last.status !== "error" && Math.abs(run.at - fromIso(last.at)) < DIAGNOSE_EVERY;
  if (isAskedFor || !isFresh) await updateDiagnosis(run, source);
}

/** `failure` is what ended the collection, if anything did. A server that was just given up on is not asked again. */
export async function updateDiagnosis(run: SourceRun, source: Source, failure?: unknown): Promise<void> {
  const { at, key, settings, store } = run;
  const gaveUp =
    failure instanceof PrometheusError && ["unreachable", "unauthorized", "partial"].includes(failure.kind);
  const diagnosis = gaveUp
    ? unreadable(source.prometheus.address, at, failure)
    : await diagnose(source, { at, namespaces: settings.options.namespace });
  await saveDiagnosis(store.db, key, diagnosis);
}
