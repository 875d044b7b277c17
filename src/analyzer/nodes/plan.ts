import type { Config } from "../../config/config.ts";
import { distinct } from "../../lib/collections.ts";
import { roundTo } from "../../lib/rounding.ts";
import { sum } from "../../lib/statistics.ts";
import { STEP, type TimeRange } from "../../lib/time.ts";
import { tidyMoney } from "../../model/cost.ts";
import type { ClusterFacts, NodeFacts } from "../../model/nodes/facts.ts";
import type { NodeEffect, Pool } from "../../model/schemas/nodes.ts";
import { countNodes, type PhaseCount } from "./count.ts";
import type { Demand, Phase } from "./demand.ts";
import { doubtCluster, doubtHistory, doubtPool, noticesOf, summaryOf } from "./explain.ts";
import { boundOf, fitOf, mostFreeing } from "./fit.ts";
import { placeWorkloads } from "./groups.ts";
import { PoolLoad } from "./load.ts";
import type { PackedNode } from "./pack.ts";
import { poolsOf } from "./pools.ts";
import { priceOf } from "./price.ts";

const NO_EFFECT: NodeEffect = {
  canGo: { atLeast: 0, atMost: 0 },
  savingsMonthly: { atLeast: 0, atMost: 0 },
  freedByPacking: 0,
  freedByAdvice: 0,
  toAdd: 0,
  increasesMonthly: 0,
};

/** The one source of node figures. `demands` are those of the cluster's workloads, over `window`. */
export function planCluster(
  facts: ClusterFacts,
  demands: readonly Demand[],
  window: TimeRange,
  config: Pick<Config, "nodes" | "prices">,
): Pool[] {
  const { cluster } = facts;
  const pools = poolsOf(facts.nodes, config.nodes.poolLabels);
  const placement = placeWorkloads(facts, pools, demands);
  const clusterDoubt = doubtCluster(facts, placement);

  return pools.map((pool): Pool => {
    const priced = pool.kind === "virtual" ? [] : pool.nodes;
    const prices = new Map(priced.map((node) => [node, priceOf(node, { cluster, pool: pool.name }, config.prices)]));
    const monthlyOf = (node: NodeFacts): number => prices.get(node)?.monthly ?? 0;
    const load = new PoolLoad(
      pool.nodes,
      placement.groups.get(pool) ?? [],
      (window.end - window.start) / STEP,
      monthlyOf,
    );
    const nodes = pool.nodes.length;
    const meanNodes = roundTo(
      sum([...pool.nodes, ...pool.gone], ({ presence }) => presence),
      2,
    );
    const head = { cluster, pool: pool.name, poolLabel: pool.label, nodes, meanNodes };
    const price = {
      nodeMonthly: tidyMoney(sum(pool.nodes, monthlyOf) / nodes),
      sources: distinct([...prices.values()].map(({ source }) => source)).sort(),
    };

    const doubt = (pool.kind === "workers" && clusterDoubt) || doubtPool(pool, load, placement);
    if (doubt) {
      const bound = boundOf(load, load.batchesAt("listed", "after"));
      const unpacked = { neededNow: nodes, neededAfter: nodes, ...bound, withheld: doubt, now: null, after: null };
      return { ...head, ...unpacked, ...NO_EFFECT, price, fit: null, workloads: [], summary: doubt, notices: [] };
    }
    const packed = countNodes(load, window.end);
    const [now, after] = [packed.now.counts, packed.after.counts];
    const withheld = doubtHistory(load) ?? null;
    const figures = {
      ...head,
      neededNow: now.byRequests,
      neededAfter: after.free,
      ...boundOf(load, packed.after.batches),
      withheld,
      now,
      after,
      ...(withheld ? NO_EFFECT : effectOf(packed, load.nodes.map(monthlyOf), meanNodes)),
      price,
      fit: fitOf(load, packed.after),
      workloads: !withheld && after.free < now.free ? mostFreeing(load, packed) : [],
    };
    return {
      ...figures,
      summary: withheld ?? summaryOf(figures, load, packed),
      notices: noticesOf(figures, load, packed, placement),
    };
  });
}

/** `monthly` has each node's price, in the order of the packer's rooms. */
function effectOf(
  { now, after }: Record<Phase, PhaseCount>,
  monthly: readonly number[],
  meanNodes: number,
): NodeEffect {
  const nodes = monthly.length;
  const today = sum(monthly, (price) => price);
  const goes = (kept: readonly PackedNode[]): number => Math.max(0, nodes - kept.length);
  const saves = (kept: readonly PackedNode[], keptOnAverage: () => number): number => {
    if (goes(kept) === 0) return 0;
    const atBusyHour = today - sum(kept, ({ room }) => monthly[room] ?? 0);
    // A pool that scales down at night does not pay for all of today's nodes all month.
    const onAverage = meanNodes < nodes ? ((meanNodes - keptOnAverage()) * today) / nodes : atBusyHour;
    return tidyMoney(Math.max(0, Math.min(atBusyHour, onAverage)));
  };
  const atMost = saves(after.free, () => after.counts.average);
  const freedByPacking = Math.min(goes(now.free), goes(after.free));
  const toAdd = Math.max(0, after.free.length - Math.max(nodes, now.free.length));
  return {
    canGo: { atLeast: goes(after.apart), atMost: goes(after.free) },
    savingsMonthly: { atLeast: Math.min(atMost, saves(after.apart, after.averageApart)), atMost },
    freedByPacking,
    freedByAdvice: goes(after.free) - freedByPacking,
    toAdd,
    increasesMonthly: tidyMoney(toAdd * (monthly[0] ?? 0)),
  };
}
