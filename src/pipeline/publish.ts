import { type AdvisedUnit, advise } from "./advise.ts";
import type { Collection, Engine } from "./engine.ts";
import { withTroubleFinding } from "./outcomes/findings.ts";
import { trackOutcomes } from "./outcomes/track.ts";
import { wakeSnoozes } from "./snoozes.ts";

/** The advice to publish: it also records outcomes, adds their findings, and ends snoozes. Hold the source's lock. */
export async function* adviseAndFollowUp(
  engine: Engine,
  collection: Collection,
  now: number,
): AsyncGenerator<AdvisedUnit[]> {
  const { end } = collection.window;
  for await (const advised of advise(engine, collection)) {
    const outcomes = await trackOutcomes(engine, advised, end);
    const batch = advised.map((unit) => ({
      ...unit,
      item: withTroubleFinding(unit.item, outcomes.get(unit.unitId) ?? [], end),
    }));
    await wakeSnoozes(engine.db, batch, now);
    yield batch;
  }
}
