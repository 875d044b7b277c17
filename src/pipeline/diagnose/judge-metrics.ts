import type { Check, MetricState } from "../../model/schemas/diagnosis.ts";
import { type Evidence, type Expectation, METRICS, type MetricFacts } from "./metric-catalog.ts";
import type { Observations } from "./observe.ts";

const STATUS_IF_MISSING = { required: "error", important: "warning", minor: "info" } as const;

export interface Cluster {
  /** The value of the cluster label. */
  label: string;
  name: string;
}

export function judgeMetrics(
  seen: Observations,
  clusters: readonly Cluster[],
  wholeCluster: boolean,
): { metrics: MetricState[]; checks: Check[] } {
  const evidence = clusters.map(({ label, name }) => ({ name, ...evidenceOf(seen, label, wholeCluster) }));
  const judged = METRICS.map((metric) => {
    const lacking = (expectation: Expectation): string[] =>
      evidence
        .filter((cluster) => !cluster.has(metric.name) && (metric.expected?.(cluster) ?? "yes") === expectation)
        .map(({ name }) => name);
    const series = [...(seen.counts.get(metric.name)?.values() ?? [])].reduce((sum, count) => sum + count, 0);
    const missingIn = lacking("yes");
    const state: MetricState["state"] = missingIn.length > 0 ? "missing" : series > 0 ? "present" : "unseen";
    const where = missingIn.length < clusters.length ? ` in ${missingIn.join(", ")}` : "";
    const check =
      state === "missing"
        ? missing(metric, where)
        : state === "unseen" && lacking("maybe").length > 0 && unseen(metric);
    return { row: { name: metric.name, required: metric.need === "required", state, series }, check };
  });
  const checks = judged.flatMap(({ check }) => check || []);
  // With an exporter absent, a line for each of its optional metrics would bury the cause.
  const errors = checks.filter(({ status }) => status === "error");
  return { metrics: judged.map(({ row }) => row), checks: errors.length > 0 ? errors : checks };
}

function evidenceOf({ counts, owners, cpuLimits }: Observations, cluster: string, wholeCluster: boolean): Evidence {
  const kinds = new Set(owners.filter((pod) => pod.cluster === cluster).map(({ labels }) => labels.owner_kind));
  return {
    has: (metric) => counts.get(metric)?.has(cluster) ?? false,
    hasOwnerKind: (kind) => kinds.has(kind),
    hasCpuLimits: cpuLimits.has(cluster),
    wholeCluster,
  };
}

function missing({ name, need, cost, fix }: MetricFacts, where: string): Check {
  const message = `${name} is missing${where}. Without it, ${cost}.`;
  return { id: "missing-metric", status: STATUS_IF_MISSING[need], message, fix };
}

function unseen({ name, cost, fix }: MetricFacts): Check {
  const message = `${name} has no series, which is right if there is nothing to report. If it is dropped, ${cost}.`;
  return { id: "missing-metric", status: "info", message, fix };
}
