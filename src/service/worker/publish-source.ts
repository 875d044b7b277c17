import { type AdvisedUnit, advise, type Collection } from "../../advice/engine.ts";
import { publish } from "../../store/advice/publish.ts";
import { saveSettingsHash } from "../../store/advice/runs.ts";
import type { SourceRun } from "./context.ts";

export async function publishSource(run: SourceRun, collection: Collection): Promise<void> {
  const { engine, settings, clock, log } = run;
  const total = collection.snapshots.reduce((count, { facts }) => count + facts.workloads.length, 0);
  let [done, containers] = [0, 0];

  async function* batches(): AsyncGenerator<AdvisedUnit[]> {
    for await (const batch of advise(engine, collection)) {
      yield batch;
      run.lost.throwIfAborted();
      containers += batch.length;
      done += new Set(batch.map(({ workloadId }) => workloadId)).size;
      run.reportProgress({ phase: "publishing", done, total });
    }
  }

  const generation = await publish(engine.db, {
    collection,
    batches: batches(),
    now: clock(),
    configuredKeys: [...settings.sources.keys()],
  });
  await saveSettingsHash(engine.db, run.key, settings.hash);
  log.info({ generation, containers }, "Published advice");
}
