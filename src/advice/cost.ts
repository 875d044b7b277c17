import type { Prices } from "../config/sections/prices.ts";
import { Gi } from "../kubernetes/quantity.ts";
import type { Capacity } from "./reserved.ts";

const HOURS_PER_MONTH = 730;

export function monthlyCost({ cpuCores, memoryBytes }: Capacity, cluster: string, prices: Prices): number {
  const own = Object.hasOwn(prices.clusters, cluster) ? prices.clusters[cluster] : undefined;
  const hourly =
    cpuCores * (own?.cpuCoreHour ?? prices.cpuCoreHour) +
    (memoryBytes / Gi) * (own?.memoryGibHour ?? prices.memoryGibHour);
  return Number((hourly * HOURS_PER_MONTH).toFixed(4));
}
