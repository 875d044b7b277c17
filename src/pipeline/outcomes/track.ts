import { isDeepStrictEqual } from "node:util";
import { distinct, groupBy } from "../../lib/collections.ts";
import { DAY, floorTo, fromIso, HOUR, toIso, WEEK } from "../../lib/time.ts";
import type { SpecChange } from "../../model/facts.ts";
import { sameResources } from "../../model/resources.ts";
import type { Outcome } from "../../model/schemas/outcome.ts";
import type { RecommendationChange } from "../../model/schemas/recommendation.ts";
import { readAdviceHistory } from "../../store/advice/advice-history.ts";
import type { Database } from "../../store/database.ts";
import { readEvictions, readKills, readSpecChanges } from "../../store/history/events.ts";
import { readTimelines } from "../../store/history/timelines.ts";
import { deleteOutcomes, readOutcomes, type UnitOutcome, writeOutcomes } from "../../store/reports/outcomes.ts";
import type { AdvisedUnit } from "../advise.ts";
import type { Engine } from "../engine.ts";
import { judgeAdoption, type ResourceChange, withCutsUndone } from "./adoption.ts";
import { MEMORY_OF_TROUBLE } from "./findings.ts";
import { measure, replicaSource, type Subject, type TrackedContainer } from "./measure.ts";
import { findTrouble } from "./trouble.ts";

/** The week before an older change is no longer in the timelines. */
const MEASURABLE_FOR = 27 * DAY;

interface Tracked extends Subject {
  change: ResourceChange;
  stored: Outcome | undefined;
}

type Measured = ReturnType<typeof measure>;

/**
 * Brings the stored outcomes of a batch of whole workloads up to `now`, the end of the collected data.
 * Resolves to the recent ones by unit id, oldest first.
 */
export async function trackOutcomes(
  { db, config }: Pick<Engine, "db" | "config">,
  batch: readonly AdvisedUnit[],
  now: number,
): Promise<Map<number, Outcome[]>> {
  const recent = { start: now - MEMORY_OF_TROUBLE, end: now };
  const unitIds = batch.map(({ unitId }) => unitId);
  const stored = await readOutcomes(db, unitIds, recent);
  const tracked = (await readChangedPods(db, batch, now)).flatMap((pod) =>
    pod.flatMap((member) => changesOf(member, pod, stored.get(member.unitId) ?? [], now)),
  );
  const unjudged = tracked.filter((one) => !one.stored).map(({ member }) => member.unitId);
  const advice = groupBy(unjudged.length > 0 ? await readAdviceHistory(db, unjudged) : [], (row) => row.unitId);

  const current = new Map<Tracked, UnitOutcome>();
  for (const [at, group] of groupBy(tracked, ({ change }) => change.at)) {
    const open = group.filter((one) => !one.stored?.final && at > now - MEASURABLE_FOR);
    const ids = distinct(open.flatMap((one) => [one.member.unitId, replicaSource(one).unitId]));
    const range = { start: at - HOUR - WEEK, end: Math.min(at + WEEK, floorTo(now, HOUR)) };
    const timelines = ids.length > 0 ? await readTimelines(db, ids, range) : new Map();
    for (const one of group) {
      const { unitId } = one.member;
      const measured = open.includes(one) ? measure(one, timelines, config.prices, now) : undefined;
      current.set(one, { unitId, outcome: outcomeOf(one, measured, advice.get(unitId) ?? []) });
    }
  }

  // Late samples can move a change to another hour.
  const kept = new Set(tracked.map((one) => one.stored));
  const all = [...stored].flatMap(([unitId, outcomes]) => outcomes.map((outcome) => ({ unitId, outcome })));
  await deleteOutcomes(
    db,
    all.filter(({ outcome }) => !kept.has(outcome)),
  );
  await writeOutcomes(
    db,
    [...current].filter(([one, { outcome }]) => !isDeepStrictEqual(one.stored, outcome)).map(([, row]) => row),
  );
  const byUnit = groupBy(tracked, ({ member }) => member.unitId);
  return new Map([...byUnit].map(([id, own]) => [id, own.map((one) => (current.get(one) as UnitOutcome).outcome)]));
}

async function readChangedPods(
  db: Database,
  batch: readonly AdvisedUnit[],
  now: number,
): Promise<TrackedContainer[][]> {
  const range = { start: now - MEMORY_OF_TROUBLE - WEEK - HOUR, end: now };
  const idsOf = (units: readonly AdvisedUnit[]): number[] => units.map(({ unitId }) => unitId);
  const specs = await readSpecChanges(db, idsOf(batch), range);
  const pods = [...groupBy(batch, ({ workloadId }) => workloadId)].filter(([, pod]) =>
    pod.some(({ unitId }) => (specs.get(unitId)?.length ?? 0) > 1),
  );
  if (pods.length === 0) return [];
  const workloadIds = pods.map(([workloadId]) => workloadId);
  const kills = await readKills(db, idsOf(pods.flatMap(([, pod]) => pod)), range);
  const evictions = await readEvictions(db, workloadIds, range);
  return pods.map(([workloadId, pod]) =>
    pod.map(({ unitId, item }) => ({
      unitId,
      item,
      events: {
        specs: specs.get(unitId) ?? [],
        kills: kills.get(unitId) ?? [],
        evictions: evictions.get(workloadId) ?? [],
      },
    })),
  );
}

/** The first spec is where the record starts, not a change. */
function changesOf(member: TrackedContainer, pod: TrackedContainer[], outcomes: Outcome[], now: number): Tracked[] {
  const byTime = new Map(outcomes.map((outcome) => [fromIso(outcome.changedAt), outcome]));
  return member.events.specs.flatMap(({ at, resources: to }, index, specs) => {
    if (index === 0) return [];
    const from = (specs[index - 1] as SpecChange).resources;
    const found = byTime.get(at);
    const stored = found && sameResources(found.from, from) && sameResources(found.to, to) ? found : undefined;
    return stored || at > now - MEASURABLE_FOR ? [{ member, pod, index, change: { at, from, to }, stored }] : [];
  });
}

function outcomeOf(tracked: Tracked, measured: Measured | undefined, advice: RecommendationChange[]): Outcome {
  const { member, index, change, stored } = tracked;
  const { cluster, namespace, kind, name, container, team } = member.item;
  const { adoption, advised } = stored ?? judgeAdoption(change, advice);
  const { before, after, freed } = measured?.figures ?? (stored as Outcome);
  const next = member.events.specs[index + 1];
  const outcome: Outcome = {
    ...{ cluster, namespace, kind, name, container, team },
    ...{ changedAt: toIso(change.at), from: change.from, to: change.to, advised, adoption },
    ...{ before, after, freed, final: measured?.figures.final ?? true },
    replacedAt: next ? toIso(next.at) : null,
    trouble: stored?.trouble ?? [],
    goBackTo: null,
  };
  const trouble = findTrouble({ outcome, events: member.events, index, after: measured?.after });
  return { ...outcome, trouble, goBackTo: trouble.length > 0 ? withCutsUndone(change) : null };
}
