import { roundTo } from "../lib/rounding.ts";
import { sum } from "../lib/statistics.ts";
import { isRisk } from "./findings.ts";
import { Gi } from "./quantity.ts";
import type { Resources } from "./resources.ts";
import type { Heap, Recommendation } from "./schemas/recommendation.ts";

interface UnitPrices {
  cpuCoreHour: number;
  memoryGibHour: number;
}

export interface Prices extends UnitPrices {
  currency: string;
  clusters: Record<string, Partial<UnitPrices>>;
}

export interface Capacity {
  cpuCores: number;
  memoryBytes: number;
}

export const HOURS_PER_MONTH = 730;

export function monthlyCost({ cpuCores, memoryBytes }: Capacity, cluster: string, prices: Prices): number {
  const own = Object.hasOwn(prices.clusters, cluster) ? prices.clusters[cluster] : undefined;
  const hourly =
    cpuCores * (own?.cpuCoreHour ?? prices.cpuCoreHour) +
    (memoryBytes / Gi) * (own?.memoryGibHour ?? prices.memoryGibHour);
  return tidyMoney(hourly * HOURS_PER_MONTH);
}

/** One container of a pod, with the values that are to be priced. */
interface Reservation extends Pick<Recommendation, "containerType" | "meanReplicas"> {
  resources: Resources;
}

export function reservationOf(
  { containerType, meanReplicas }: Omit<Reservation, "resources">,
  resources: Resources,
): Reservation {
  return { containerType, meanReplicas, resources };
}

/**
 * What each container adds to its pod's requests, times the mean number of pods. The scheduler reserves the larger of
 * the running containers' sum and the largest init container, so an init container adds only what it needs beyond that.
 */
export function reservedBy(pod: readonly Reservation[]): Capacity[] {
  const reserved = (container: Reservation, field: "cpuRequestCores" | "memoryRequestBytes"): number => {
    const request = ({ resources }: Reservation): number => resources[field] ?? 0;
    if (container.containerType !== "init") return request(container) * container.meanReplicas;
    const [largest] = pod.filter((other) => other.containerType === "init").sort((a, b) => request(b) - request(a));
    if (container !== largest) return 0;
    // Native sidecars run beside an init container too, so they do not offset it.
    const running = pod.filter((other) => other.containerType === "container");
    return (
      Math.max(0, request(container) - sum(running, request)) * Math.max(...pod.map((other) => other.meanReplicas))
    );
  };
  return pod.map((container) => ({
    cpuCores: roundTo(reserved(container, "cpuRequestCores"), 6),
    memoryBytes: Math.round(reserved(container, "memoryRequestBytes")),
  }));
}

export interface UnpricedRecommendation extends Omit<Recommendation, "reserved" | "cost" | "atRisk" | "heap"> {
  heap?: Omit<Heap, "savingsMonthly"> | undefined;
}

/** Gives the containers of one pod the figures that totals add up. Run it again when a snooze starts or ends. */
export function pricePod(pod: readonly UnpricedRecommendation[], prices: Prices): Recommendation[] {
  const price = (valuesOf: (item: UnpricedRecommendation) => Resources): Priced[] =>
    reservedBy(pod.map((item) => reservationOf(item, valuesOf(item)))).map((capacity) => ({
      capacity,
      monthly: monthlyCost(capacity, pod[0]?.cluster ?? "", prices),
    }));
  const current = price((item) => item.current);
  const advised = (item: UnpricedRecommendation): Resources => item.recommended ?? item.current;
  const plannedFor = (item: UnpricedRecommendation): Resources => (item.snooze ? item.current : advised(item));
  const planned = price(plannedFor);
  const changes = changesOf(pod, current, planned);
  const unsnoozed = pod.some(({ snooze }) => snooze) ? changesOf(pod, current, price(advised)) : changes;

  return pod.map((item, i) => {
    const [before, after] = [current[i], planned[i]] as [Priced, Priced];
    const cost = {
      currentMonthly: before.monthly,
      recommendedMonthly: after.monthly,
      savingsMonthly: tidyMoney(Math.max(0, -(changes[i] ?? 0))),
      increasesMonthly: tidyMoney(Math.max(0, changes[i] ?? 0)),
      snoozedMonthly: item.snooze ? tidyMoney(Math.max(0, -(unsnoozed[i] ?? 0))) : 0,
      heldBackMonthly: item.snooze ? 0 : tidyMoney(sum(item.holds, ({ monthly }) => monthly ?? 0)),
    };
    const reserved = { current: before.capacity, recommended: after.capacity };
    const { heap } = item;
    const priced = { reserved, cost, atRisk: !item.snooze && item.findings.some(isRisk) };
    // A spread of so many fields takes ten times as long.
    if (!heap) return Object.assign({}, item, priced) as Recommendation;
    const paired = price((each) => (each === item && !item.snooze ? heap.recommended : plannedFor(each)));
    const savingsMonthly = tidyMoney(sum(planned, ({ monthly }) => monthly) - sum(paired, ({ monthly }) => monthly));
    return { ...item, heap: { ...heap, savingsMonthly }, ...priced };
  });
}

interface Priced {
  capacity: Capacity;
  monthly: number;
}

/** A cut that only uncovers a larger init container frees nothing: it is neither a saving nor an increase. */
function changesOf(pod: readonly UnpricedRecommendation[], before: Priced[], after: Priced[]): number[] {
  const changes = after.map(({ monthly }, i) => monthly - (before[i]?.monthly ?? 0));
  if (!changes.some((change, i) => change > 0 && pod[i]?.containerType === "init")) return changes;
  const [saved, added] = [
    sum(changes, (change) => Math.max(0, -change)),
    sum(changes, (change) => Math.max(0, change)),
  ];
  return changes.map((change) => change && change * (1 - Math.min(saved, added) / (change < 0 ? saved : added)));
}

export function tidyMoney(amount: number): number {
  return roundTo(amount, 4);
}
