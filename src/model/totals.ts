import { groupBy } from "../lib/collections.ts";
import { type PodMember, reservedBy } from "./cost.ts";
import { isRisk } from "./findings.ts";
import type { Finding, Recommendation } from "./schemas/recommendation.ts";
import type { Totals } from "./schemas/totals.ts";
import { type WorkloadId, workloadKey } from "./workload.ts";

const NO_TOTALS: Totals = {
  containers: 0,
  resize: 0,
  keep: 0,
  withheld: 0,
  snoozed: 0,
  atRisk: 0,
  currentCpuCores: 0,
  usedCpuCores: 0,
  recommendedCpuCores: 0,
  currentMemoryBytes: 0,
  usedMemoryBytes: 0,
  recommendedMemoryBytes: 0,
  currentMonthly: 0,
  recommendedMonthly: 0,
  savingsMonthly: 0,
  increasesMonthly: 0,
};

export const TOTALS_FIELDS = Object.keys(NO_TOTALS) as (keyof Totals)[];

export interface Countable extends WorkloadId, PodMember, Pick<Recommendation, "status" | "meanUsage" | "cost"> {
  findings: readonly Pick<Finding, "code" | "severity">[];
  /** Set while the advice is snoozed. */
  snooze?: object | null;
}

/** Pass whole workloads. To total a part of them, pick from `sharesOf` and call `sumTotals`. */
export function totalsOf(items: readonly Countable[]): Totals {
  return sumTotals(sharesOf(items).values());
}

/** What each item adds to any total. Pass whole workloads: an init container's share depends on its pod. */
export function sharesOf<Item extends Countable>(items: readonly Item[]): Map<Item, Totals> {
  const shares = new Map<Item, Totals>();
  for (const pod of groupBy(items, workloadKey).values()) {
    const members = new Map(pod.map((item) => [item, item.snooze ? { ...item, recommended: null } : item]));
    const effective = [...members.values()];
    const podShares = [...members].map(([item, member]) => [item, shareOf(member, effective)] as const);
    if (podShares.some(([item, share]) => item.containerType === "init" && share.increasesMonthly > 0)) {
      offsetIncreases(podShares.map(([, share]) => share));
    }
    for (const [item, share] of podShares) shares.set(item, share);
  }
  return shares;
}

export function sumTotals(parts: Iterable<Totals>): Totals {
  const all = [...parts];
  const sum = (field: keyof Totals): number => all.reduce((total, part) => total + part[field], 0);
  return Object.fromEntries(TOTALS_FIELDS.map((field) => [field, sum(field)])) as Totals;
}

function shareOf(item: Countable, pod: readonly Countable[]): Totals {
  const current = reservedBy(item, pod, "current");
  const recommended = reservedBy(item, pod, "recommended");
  const { currentMonthly } = item.cost;
  const recommendedMonthly = item.snooze ? currentMonthly : item.cost.recommendedMonthly;
  const state = item.snooze ? "snoozed" : item.status;
  return {
    containers: 1,
    resize: Number(state === "resize"),
    keep: Number(state === "keep"),
    withheld: Number(state === "withheld"),
    snoozed: Number(state === "snoozed"),
    atRisk: Number(!item.snooze && item.findings.some(isRisk)),
    currentCpuCores: current.cpuCores,
    usedCpuCores: item.meanUsage.cpuCores,
    recommendedCpuCores: recommended.cpuCores,
    currentMemoryBytes: current.memoryBytes,
    usedMemoryBytes: item.meanUsage.memoryBytes,
    recommendedMemoryBytes: recommended.memoryBytes,
    currentMonthly,
    recommendedMonthly,
    savingsMonthly: Math.max(0, currentMonthly - recommendedMonthly),
    increasesMonthly: Math.max(0, recommendedMonthly - currentMonthly),
  };
}

/** A cut that only uncovers a larger init container frees nothing: it is neither a saving nor an increase. */
function offsetIncreases(pod: Totals[]): void {
  const { savingsMonthly, increasesMonthly } = sumTotals(pod);
  const offset = Math.min(savingsMonthly, increasesMonthly);
  if (offset === 0) return;
  for (const share of pod) {
    share.savingsMonthly *= 1 - offset / savingsMonthly;
    share.increasesMonthly *= 1 - offset / increasesMonthly;
  }
}

export const DIMENSIONS = ["cluster", "team", "namespace", "kind"] as const;
export type Dimension = (typeof DIMENSIONS)[number];
