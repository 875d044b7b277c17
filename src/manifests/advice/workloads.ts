import { groupBy } from "../../lib/collections.ts";
import { oneLine } from "../../lib/text.ts";
import { fromIso } from "../../lib/time.ts";
import type { Resources } from "../../model/resources.ts";
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import { type WorkloadId, workloadKey } from "../../model/workload.ts";
import { withoutFailedCut } from "./trouble.ts";

type Identity = keyof WorkloadId | "container" | "containerType" | "injected";

/** The part of a recommendation that patches and edits rest on. */
export interface Advice extends Pick<Recommendation, Identity | "status" | "current" | "recommended" | "reasons"> {
  findings: { code: string; severity: string; goBackTo?: Resources | undefined }[];
  snooze?: { until: string } | null | undefined;
}

export interface AdvisedWorkload extends WorkloadId {
  items: Advice[];
  /** Why its advice may not be applied now, if it is stale or snoozed. */
  setAside?: string | undefined;
}

export interface LoadedAdvice {
  items: Advice[];
  /** The end of the window that a workload's advice rests on. */
  endOf(workload: WorkloadId): number;
}

export function groupWorkloads(items: readonly Advice[], now: number): AdvisedWorkload[] {
  return [...groupBy(items.map(withoutFailedCut), workloadKey).values()].map((containers) => {
    const { cluster, namespace, kind, name } = containers[0] as Advice;
    return { cluster, namespace, kind, name, items: containers, setAside: snoozeOf(containers, now) };
  });
}

function snoozeOf(items: Advice[], now: number): string | undefined {
  const snoozed = items.find((item) => isOwnChange(item) && item.snooze && fromIso(item.snooze.until) > now);
  return snoozed && `the advice for ${snoozed.container} is snoozed until ${snoozed.snooze?.until}`;
}

export function isOwnChange(item: Advice): boolean {
  return item.status === "resize" && !item.injected;
}

export function hasFinding(item: Advice | undefined, code: string): boolean {
  return item?.findings.some((finding) => finding.code === code) ?? false;
}

/** `Deployment shop/checkout`, with its cluster if that has a name. */
export function describeWorkload({ cluster, namespace, kind, name }: WorkloadId): string {
  return oneLine(`${kind} ${namespace}/${name}${cluster === "default" ? "" : ` in ${cluster}`}`);
}
