import { distinctValues, getOrAdd, groupBy } from "../../lib/collections.ts";
import type { Autoscaler } from "../../model/facts.ts";
import { workloadKey } from "../../model/workload.ts";
import { ownLabel } from "../reader.ts";
import type { Fetch, StateReader } from "./state-reader.ts";

const HPA = "horizontalpodautoscaler";

/** By the key of the workload that each scales. */
export async function readAutoscalers(state: StateReader, fetch: Fetch): Promise<Map<string, Autoscaler[]>> {
  const [infos = [], targetRows = [], maxRows = []] = await Promise.all(
    ["info", "spec_target_metric", "spec_max_replicas"].map((name) =>
      fetch({ metric: `kube_${HPA}_${name}`, subject: HPA }),
    ),
  );
  const targets = groupBy(targetRows, ({ labels }) => state.keyOf(labels, HPA));
  const maxima = new Map(maxRows.map(({ labels, value }) => [state.keyOf(labels, HPA), value]));

  const byWorkload = new Map<string, Autoscaler[]>();
  for (const [key, info] of new Map(infos.map(({ labels }) => [state.keyOf(labels, HPA), labels]))) {
    const copies = (targets.get(key) ?? []).map(({ labels, value }) => ({
      metric: labels.metric_name ?? "",
      type: labels.metric_target_type ?? "",
      value,
      // A series with no container of its own gets the exporter's, which the info series has too.
      container: labels.exported_container ?? (labels.container === info.container ? null : (labels.container ?? null)),
    }));
    const scaled = workloadKey({
      cluster: state.clusterOf(info),
      namespace: ownLabel(info, "namespace"),
      kind: info.scaletargetref_kind ?? "",
      name: info.scaletargetref_name ?? "",
    });
    getOrAdd(byWorkload, scaled, () => []).push({
      name: ownLabel(info, HPA),
      maxReplicas: maxima.get(key) ?? null,
      targets: distinctValues(copies),
    });
  }
  return byWorkload;
}
