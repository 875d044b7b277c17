import { Gi } from "./quantity.ts";
import type { Recommendation } from "./schemas/recommendation.ts";

export interface UnitPrices {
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

export type PodMember = Pick<Recommendation, "containerType" | "meanReplicas" | "current" | "recommended">;

/**
 * What `member` adds to its pod's requests, times the mean number of pods. Withheld advice changes nothing.
 * The scheduler reserves the larger of the running containers' sum and the largest init container, so an init
 * container adds only what it needs beyond that sum.
 */
export function reservedBy(member: PodMember, pod: readonly PodMember[], side: "current" | "recommended"): Capacity {
  const reserved = (field: "cpuRequestCores" | "memoryRequestBytes"): number => {
    const request = (container: PodMember): number => (container[side] ?? container.current)[field] ?? 0;
    if (member.containerType !== "init") return request(member) * member.meanReplicas;

    const [largest] = pod.filter((other) => other.containerType === "init").sort((a, b) => request(b) - request(a));
    if (member !== largest) return 0;
    // Native sidecars run beside an init container too, so they do not offset it.
    const running = pod.filter((other) => other.containerType === "container");
    const excess = request(member) - running.reduce((sum, other) => sum + request(other), 0);
    return Math.max(0, excess) * Math.max(...pod.map((other) => other.meanReplicas));
  };
  return { cpuCores: reserved("cpuRequestCores"), memoryBytes: reserved("memoryRequestBytes") };
}

const HOURS_PER_MONTH = 730;

export function monthlyCost({ cpuCores, memoryBytes }: Capacity, cluster: string, prices: Prices): number {
  const own = Object.hasOwn(prices.clusters, cluster) ? prices.clusters[cluster] : undefined;
  const hourly =
    cpuCores * (own?.cpuCoreHour ?? prices.cpuCoreHour) +
    (memoryBytes / Gi) * (own?.memoryGibHour ?? prices.memoryGibHour);
  return Number((hourly * HOURS_PER_MONTH).toFixed(4));
}
