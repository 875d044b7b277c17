import { isBatch } from "../../model/workload.ts";
import { isAdvised, type PodDraft, report, stagesOf } from "../draft.ts";
import type { Why } from "../field-draft.ts";
import { hold, notLowered } from "../holds.ts";
import { replicaChanges } from "../replicas.ts";

/** Up and down twice. */
const LEAST_CHANGES = 4;

/** Something scales the workload and may divide by its CPU requests, so they stay. */
export function protectUnknownAutoscaler(pod: PodDraft): void {
  const sign = signOfUnknownAutoscaler(pod);
  if (!sign) return;
  for (const draft of stagesOf(pod)[0].filter(isAdvised)) {
    const { request } = draft.cpu;
    // With no request, nothing can be scaling on its utilisation.
    if (request.current === null) continue;
    const text = `${sign}. Another CPU request could change the replica count, so it stays.`;
    const why: Why = { rule: "autoscaler", text, reason: "autoscaled, with an unknown target" };
    const release = "To size it, keep kube_horizontalpodautoscaler_info and _spec_target_metric in Prometheus.";
    if (!hold(draft, { code: "hpa-unknown", floors: notLowered(draft, [request.name]), why, release })) continue;
    draft.cpu.moveRequest(request.rounded(request.floor), why);
    draft.cpu.followLeader();
    report(draft, "hpa-unknown", "info", `${text} ${release}`);
  }
}

function signOfUnknownAutoscaler({ workload: { kind, autoscalers }, containers }: PodDraft): string | undefined {
  const unknown = autoscalers.find((autoscaler) => autoscaler.targets.length === 0);
  if (unknown) return `HPA ${unknown.name} scales it, and its target is not exported`;
  if (autoscalers.length > 0 || isBatch(kind) || kind === "DaemonSet" || kind === "Pod") return undefined;
  const main = containers.find((draft) => draft.type === "container" && !draft.injected);
  const changes = main && replicaChanges(main.usage.window);
  if (!changes || changes.count < LEAST_CHANGES) return undefined;
  return `Replicas changed ${changes.count} times, between ${changes.fewest} and ${changes.most}, with no HPA in sight`;
}
