import type { AdvisedUnit } from "../../pipeline/advise.ts";
import type { Collection } from "../../pipeline/engine.ts";
import { adviseAndFollowUp } from "../../pipeline/publish.ts";
import { publish } from "../../store/advice/publish.ts";
import { saveSettingsHash } from "../../store/advice/runs.ts";
import { readActiveSnoozes } from "../../store/reports/snoozes.ts";
import type { SourceRun } from "./context.ts";

export async function publishSource(run: SourceRun, collection: Collection): Promise<void> {
  const { engine, settings, clock, log } = run;
  const total = collection.snapshots.reduce((count, { facts }) => count + facts.workloads.length, 0);
  let [done, containers] = [0, 0];

  async function* batches(): AsyncGenerator<AdvisedUnit[]> {
    for await (const batch of adviseAndFollowUp(engine, collection, clock())) {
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
    snoozes: await readActiveSnoozes(engine.db, clock()),
    // `--source-name` may have picked one of the listed sources, and left the others to other processes.
    configuredKeys: [
      ...settings.sources.keys(),
      ...settings.config.sources.flatMap(({ sourceName }) => sourceName ?? []),
    ],
  });
  await saveSettingsHash(engine.db, run.key, settings.hash);
  log.info({ generation, containers }, "Published advice");
}
