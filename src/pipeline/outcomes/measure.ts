import { DAY, HOUR, type TimeRange, WEEK } from "../../lib/time.ts";
import type { Prices } from "../../model/cost.ts";
import type { SpecChange } from "../../model/facts.ts";
import type { Outcome } from "../../model/schemas/outcome.ts";
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import type { Timeline } from "../../model/timeline.ts";
import { type ChangedContainer, comparableReplicas, freedBy } from "./freed.ts";
import { type Events, isWithin, measurePeriod, periodsOf, sliceOf, specOfKill } from "./periods.ts";

export interface TrackedContainer {
  unitId: number;
  item: Recommendation;
  events: Events;
}

/** Change `index` of `member`, which is one of `pod`. */
export interface Subject {
  member: TrackedContainer;
  pod: readonly TrackedContainer[];
  index: number;
}

/** The last hour is collected again, for samples that came late. */
const SETTLES_IN = 2 * HOUR;

/** An init container ends at once, so its pods are counted by a container that keeps running. */
export function replicaSource({ member, pod }: Subject): TrackedContainer {
  if (member.item.containerType !== "init") return member;
  return pod.find(({ item }) => item.containerType === "container") ?? member;
}

/** `timelines` span both periods, for the member and its `replicaSource`. */
export function measure(
  subject: Subject,
  timelines: ReadonlyMap<number, Timeline>,
  prices: Prices,
  now: number,
): { figures: Pick<Outcome, "before" | "after" | "freed" | "final">; after: Timeline } {
  const { member, pod, index } = subject;
  const { specs, kills, evictions } = member.events;
  const [before, after] = periodsOf(specs, index, now);
  const slice = ({ unitId }: TrackedContainer, range: TimeRange): Timeline =>
    sliceOf(timelines.get(unitId) as Timeline, range);
  const period = (range: TimeRange, spec: number, killRange: TimeRange): Outcome["before"] =>
    measurePeriod(slice(member, range), {
      oomKills: kills.filter((kill) => specOfKill(specs, kill) === spec && isWithin(kill.at, killRange)).length,
      evictions: evictions.filter((at) => isWithin(at, range)).length,
    });

  const counter = replicaSource(subject);
  const replicas =
    after.end - after.start >= DAY &&
    comparableReplicas(member.item.kind, slice(counter, before), slice(counter, after));
  const members = pod.map((one) => changeOf(one, after.start));
  const own = members[pod.indexOf(member)] as ChangedContainer;
  const figures = {
    before: period(before, index - 1, { start: before.start, end: now }),
    after: period(after, index, { start: before.end, end: after.start + WEEK }),
    freed: replicas ? freedBy(own, members, replicas, member.item, prices) : null,
    final: now >= Math.min(after.start + WEEK, specs[index + 1]?.at ?? Infinity) + SETTLES_IN,
  };
  return { figures, after: slice(member, after) };
}

function changeOf({ item, events }: TrackedContainer, at: number): ChangedContainer {
  const inForce = (time: number): SpecChange | undefined => events.specs.findLast((spec) => spec.at <= time);
  const to = inForce(at)?.resources ?? item.current;
  return { containerType: item.containerType, from: inForce(at - 1)?.resources ?? to, to };
}
