import type { GroupRule } from "../config/sections/groups.ts";
import { MINUTE } from "../lib/time.ts";
import { exportedLabelName } from "../model/workload.ts";
import type { Labels } from "../prometheus/types.ts";

/** The kinds that stand between a pod and its workload. */
export const INTERMEDIATES = {
  ReplicaSet: { metric: "kube_replicaset_owner", subject: "replicaset" },
  ReplicationController: { metric: "kube_replicationcontroller_owner", subject: "replicationcontroller" },
  Job: { metric: "kube_job_owner", subject: "job_name" },
} as const;

/** How a pod leads to its workload. These words are stored. */
export type Link = "self" | "direct" | keyof typeof INTERMEDIATES | "job-name" | "labels";

export interface Owner {
  /** "" for none. */
  kind: string;
  name: string;
  /** Of several owners, the highest counts. */
  rank: number;
}

export interface TopOwner {
  kind: string;
  name: string;
  link: Link;
}

/** Once finished, these are only counted. */
export const ONE_OFF_KINDS: readonly string[] = ["Pod", "Job"];

/** Their pods run until they are replaced. */
export const LONG_RUNNING_KINDS: readonly string[] = [
  "Deployment",
  "StatefulSet",
  "DaemonSet",
  "Rollout",
  "DeploymentConfig",
];

// A static pod names its node as owner, and a Spark executor its driver: neither shares its owner's spec.
const NO_OWNER = new Set(["", "<none>", "Node", "Pod"]);
const LASTING_KINDS = new Set([...LONG_RUNNING_KINDS, "CronJob"]);
// Unix minutes from 2012 to 2046, which leaves out a date such as 20260301.
export const SCHEDULED_MINUTES = "(?:2[2-9]|3[0-9])[0-9]{6}";
const SCHEDULED_JOB = new RegExp(`^(.+)-(${SCHEDULED_MINUTES})$`);

export function ownerIn({ owner_kind = "", owner_name = "", owner_is_controller }: Labels): Owner {
  if (NO_OWNER.has(owner_kind)) return { kind: "", name: "", rank: 0 };
  return { kind: owner_kind, name: owner_name, rank: owner_is_controller === "true" ? 2 : 1 };
}

export function scheduledTime(owner: Owner): number | undefined {
  const minutes = owner.kind === "Job" ? SCHEDULED_JOB.exec(owner.name)?.[2] : undefined;
  return minutes ? Number(minutes) * MINUTE : undefined;
}

/** `parent` is the owner's own owner, where kube-state-metrics lists the owner. */
export function topOwner(pod: string, owner: Owner, parent: Owner | undefined): TopOwner {
  if (owner.kind === "") return { kind: "Pod", name: pod, link: "self" };
  if (parent?.kind) return { kind: parent.kind, name: parent.name, link: owner.kind as Link };
  const cronJob = owner.kind === "Job" && !parent ? SCHEDULED_JOB.exec(owner.name)?.[1] : undefined;
  if (cronJob) return { kind: "CronJob", name: cronJob, link: "job-name" };
  return { kind: owner.kind, name: owner.name, link: "direct" };
}

/** The first rule whose labels the pod has. */
export function groupRuleFor(podLabels: Labels, rules: readonly GroupRule[]): GroupRule | undefined {
  return rules.find(({ labels }) => labels.every((label) => podLabels[exportedLabelName(label)]));
}

export function groupOf(
  top: TopOwner,
  podLabels: Labels | undefined,
  rules: readonly GroupRule[],
): TopOwner | undefined {
  const rule = podLabels && !LASTING_KINDS.has(top.kind) ? groupRuleFor(podLabels, rules) : undefined;
  if (!rule) return undefined;
  const values = rule.labels.map((label) => podLabels?.[exportedLabelName(label)]);
  return { kind: "Group", name: [rule.name, ...values].join("-"), link: "labels" };
}
