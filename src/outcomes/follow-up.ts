import { type AdvisedUnit, advise, type Collection, type Engine } from "../advice/engine.ts";
import { wakeSnoozes } from "../snoozes/wake.ts";
import { withTroubleFinding } from "./findings.ts";
import { trackOutcomes } from "./track.ts";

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
