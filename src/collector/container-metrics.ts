import { IMPOSSIBLE } from "../model/quantity.ts";
import type { ResourceField } from "../model/resources.ts";
import { anyOf, joinMatchers, matcher } from "../prometheus/promql.ts";
import type { Labels } from "../prometheus/types.ts";

/** kube-state-metrics reports init containers and native sidecars under names of their own. */
export const CONTAINER_FAMILIES = ["kube_pod_container", "kube_pod_init_container"] as const;

export const OOM_EVENTS_METRIC = "container_oom_events_total";

export const CPU_OR_MEMORY = anyOf("resource", ["cpu", "memory"]);

export interface ResourceMetric {
  metric: string;
  matchers: string;
  isInit: boolean;
  fieldOf(labels: Labels): ResourceField;
}

export const RESOURCE_METRICS: readonly ResourceMetric[] = CONTAINER_FAMILIES.flatMap((family) =>
  (["Request", "Limit"] as const).map((bound) => ({
    metric: `${family}_resource_${bound.toLowerCase()}s`,
    matchers: CPU_OR_MEMORY,
    isInit: family === "kube_pod_init_container",
    fieldOf: ({ resource }: Labels): ResourceField => (resource === "cpu" ? `cpu${bound}Cores` : `memory${bound}Bytes`),
  })),
);

export const OF_CONTAINERS = joinMatchers(matcher("container", "!=", ""), matcher("container", "!=", "POD"));

/** Whether a cgroup enforces another limit than the spec's. It rounds to pages, and gives zero for none. */
export function isOtherLimit(enforced: number, spec: number): boolean {
  return enforced > 0 && enforced <= IMPOSSIBLE.memory && Math.abs(enforced / spec - 1) > 0.02;
}
