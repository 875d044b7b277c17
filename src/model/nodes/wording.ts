import { roundTo } from "../../lib/rounding.ts";
import { counted, describePercent, sentences } from "../../lib/text.ts";
import { describeBytes, describeCores } from "../quantity.ts";
import type { NodeRange, NodeTotals, Pool, PoolChange, PriceSource } from "../schemas/nodes.ts";
import type { Money } from "../wording.ts";

const BOUND_TITLES = { cpu: "CPU", memory: "memory", pods: "the pod limit" } as const;

const PRICE_TITLES: Record<PriceSource, string> = {
  opencost: "OpenCost",
  pool: "the config file's price for the pool",
  "instance-type": "the config file's price for the instance type",
  "unit-prices": "the prices of its CPU and memory",
};

/** `3 to 5`, `up to 5` or `5` */
export function describeRange({ atLeast, atMost }: NodeRange, describe: Money = String): string {
  if (describe(atLeast) === describe(atMost)) return describe(atMost);
  return `${atLeast === 0 ? "up" : describe(atLeast)} to ${describe(atMost)}`;
}

/** `7`, or `7 to 9` if keeping replicas apart takes more. */
export function describeNeeded({ neededAfter, after }: Pool): string {
  return after && after.apart > neededAfter ? `${neededAfter} to ${after.apart}` : String(neededAfter);
}

export function describePoolBound({ boundBy, boundByOther }: Pick<Pool, "boundBy" | "boundByOther">): string {
  return boundByOther ?? BOUND_TITLES[boundBy];
}

/** The headline, as sentences. */
export function describeNodeTotals(totals: NodeTotals, money: Money): string {
  const { nodes, withheld, canGo, savingsMonthly, toAdd, increasesMonthly } = totals;
  const range = describeRange(canGo).replace(/^up/, "Up");
  return sentences(
    canGo.atMost === 0
      ? `No node can go, of ${nodes.toLocaleString("en-US")}.`
      : `${range} of ${counted(nodes, "node")} can go, which saves ${describeRange(savingsMonthly, money)} a month.`,
    describeShares(totals),
    toAdd > 0 && `Higher requests need ${counted(toAdd, "more node")}, for ${money(increasesMonthly)} a month.`,
    withheld > 0 && `The count leaves ${counted(withheld, "node")} unchanged, for the reason given with each pool.`,
  );
}

/** What the advice gives, told apart from what better packing gives. Empty if no node can go. */
export function describeShares(totals: Pick<NodeTotals, "freedByPacking" | "freedByAdvice">): string {
  const { freedByPacking, freedByAdvice } = totals;
  if (freedByAdvice === 0 && freedByPacking === 0) return "";
  const byAdvice = `The advice frees ${freedByAdvice === 0 ? "no node" : counted(freedByAdvice, "node")}`;
  return `${byAdvice}, and tighter packing of today's requests frees ${freedByPacking || "none"}.`;
}

function describeFit({ fit, boundBy, boundByOther }: Pool): string | undefined {
  if (!fit) return undefined;
  const { allocatable, stranded, nodeGibPerCore, podGibPerCore } = fit;
  const cpu = `${describeCores(stranded.cpuCores)} CPU (${describePercent(stranded.cpuCores / allocatable.cpuCores)})`;
  const memoryShare = describePercent(stranded.memoryBytes / allocatable.memoryBytes);
  const memory = `${describeBytes(stranded.memoryBytes)} of memory (${memoryShare})`;
  const both = `${cpu} and ${memory} are`;
  const others = { cpu: `${memory} is`, memory: `${cpu} is`, pods: both };
  const ratio =
    podGibPerCore === null
      ? ""
      : ` Nodes with ${podGibPerCore}Gi per core would suit these pods; these have ${nodeGibPerCore}Gi.`;
  return `On the nodes that stay, ${boundByOther ? both : others[boundBy]} left unused.${ratio}`;
}

function describeNodePrice({ price }: Pool, money: Money): string | undefined {
  if (price.sources.length === 0) return undefined;
  const sources = price.sources.map((source) => PRICE_TITLES[source]).join(" and ");
  return `A node costs ${money(price.nodeMonthly)} a month, by ${sources}.`;
}

/** What to know about a pool beyond its summary, as sentences. */
export function detailsOf(pool: Pool, money: Money): string[] {
  const price = pool.after ? describeNodePrice(pool, money) : undefined;
  return [describeFit(pool), ...pool.notices, price].filter((text) => text !== undefined);
}

/** `1 to 2 can go: $575 to $1,149 a month` */
export function describeEffect(
  { withheld, canGo, savingsMonthly, toAdd, increasesMonthly }: Pool,
  money: Money,
): string {
  if (withheld) return "left as it is";
  if (toAdd > 0) return `needs ${toAdd} more: ${money(increasesMonthly)} a month`;
  return canGo.atMost === 0
    ? "none can go"
    : `${describeRange(canGo)} can go: ${describeRange(savingsMonthly, money)} a month`;
}

export function describeFirstToApply({ workloads }: Pool): string | undefined {
  const named = workloads.map(({ namespace, name }) => `${namespace}/${name}`);
  return named.length > 0 ? `Apply first: ${named.join(", ")}.` : undefined;
}

export function describePoolChange({ before, now }: PoolChange): string {
  const change = roundTo(now - before, 1);
  return change === 0 ? "no change" : `${counted(Math.abs(change), "node")} ${change < 0 ? "fewer" : "more"}`;
}
