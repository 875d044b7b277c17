import type { Collection } from "../../advice/engine.ts";
import { diagnose, unreadable } from "../../diagnostics/diagnose.ts";
import type { Source } from "../../prometheus/source.ts";
import { PrometheusError } from "../../prometheus/types.ts";
import { saveDiagnosis } from "../../store/checks/diagnoses.ts";
import { verifyShare } from "../../verification/rotation.ts";
import type { SourceRun } from "./context.ts";

/** Before publishing, so that the advice rests on whatever this repairs. */
export async function verifyDue(run: SourceRun, source: Source, collection: Collection): Promise<void> {
  const { engine, clock, settings, log } = run;
  const counts = await verifyShare({ engine, source, collection }, clock(), settings.options.collectEvery);
  if (counts.repaired || counts.differs) log.warn(counts, "Stored history differed from the 7-day queries");
  else log.debug(counts, "Ran the 7-day queries that were due");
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
