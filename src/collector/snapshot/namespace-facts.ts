import { distinctValues, groupBy } from "../../lib/collections.ts";
import type { LimitRangeConstraint, NamespaceFacts, NodeSize, Quota } from "../../model/facts.ts";
import { anyOf, joinMatchers } from "../../prometheus/promql.ts";
import type { Sample } from "../../prometheus/types.ts";
import { CPU_OR_MEMORY } from "../container-metrics.ts";
import { ownLabel } from "../reader.ts";
import { type Fetch, kubernetesLabels, objectKey, type StateReader } from "./state-reader.ts";

const QUOTA_RESOURCES = ["cpu", "memory"].flatMap((name) => [name, `requests.${name}`, `limits.${name}`]);

export type NamespaceLookup = (place: { cluster: string; namespace: string }) => NamespaceFacts;

export async function readNamespaceFacts(state: StateReader, fetch: Fetch): Promise<NamespaceLookup> {
  const ofPodsOrContainers = joinMatchers(CPU_OR_MEMORY, anyOf("type", ["Container", "Pod"]));
  const [nodes, ...namespaced] = await Promise.all([
    state.within({ namespaces: [] })({
      metric: "kube_node_status_allocatable",
      subject: "node",
      matchers: CPU_OR_MEMORY,
    }),
    fetch({ metric: "kube_namespace_labels", subject: "namespace" }),
    fetch({ metric: "kube_limitrange", subject: "limitrange", matchers: ofPodsOrContainers }),
    fetch({ metric: "kube_resourcequota", subject: "resourcequota", matchers: anyOf("resource", QUOTA_RESOURCES) }),
  ]);
  const [labels, limitRanges, quotas] = namespaced.map((rows) => groupBy(rows, (row) => state.keyOf(row.labels)));
  const clusters = [...groupBy(nodes, (row) => state.clusterOf(row.labels))];
  const nodeSizes = new Map(clusters.map(([cluster, rows]) => [cluster, largestNodes(rows)]));
  return (place) => ({
    labels: kubernetesLabels(labels?.get(objectKey(place))?.[0]?.labels ?? {}),
    limitRanges: distinctValues((limitRanges?.get(objectKey(place)) ?? []).map(constraintIn)),
    quotas: quotasIn(quotas?.get(objectKey(place)) ?? []),
    nodeSizes: nodeSizes.get(place.cluster) ?? [],
  });
}

function constraintIn({ labels: { limitrange, type, resource, constraint }, value }: Sample): LimitRangeConstraint {
  return { limitRange: limitrange, type, resource, constraint, value } as LimitRangeConstraint;
}

function quotasIn(rows: readonly Sample[]): Quota[] {
  return [...groupBy(rows, ({ labels }) => `${labels.resourcequota}/${labels.resource}`).values()].flatMap((group) => {
    const [hard, used] = ["hard", "used"].map((type) => group.find(({ labels }) => labels.type === type));
    if (!hard) return [];
    const { resourcequota: name = "", resource = "" } = hard.labels;
    const qualified = (resource.includes(".") ? resource : `requests.${resource}`) as Quota["resource"];
    return [{ name, resource: qualified, hard: hard.value, used: used?.value ?? null }];
  });
}

/** Only the sizes that no other node beats in both CPU and memory, since a pod that fits any fits one of these. */
function largestNodes(rows: readonly Sample[]): NodeSize[] {
  const sizes = [...groupBy(rows, ({ labels }) => ownLabel(labels, "node")).values()].map((node) => {
    const allocatable = (resource: string): number =>
      node.find(({ labels }) => labels.resource === resource)?.value ?? 0;
    return { cpuCores: allocatable("cpu"), memoryBytes: allocatable("memory") };
  });
  const largest: NodeSize[] = [];
  for (const size of sizes.sort((a, b) => b.cpuCores - a.cpuCores || b.memoryBytes - a.memoryBytes)) {
    if (size.memoryBytes > (largest.at(-1)?.memoryBytes ?? 0)) largest.push(size);
  }
  return largest;
}
