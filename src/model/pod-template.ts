import type { ContainerType } from "./workload.ts";

export interface PatchableKind {
  apiVersion: string;
  /** As kubectl takes it, with the group, since a custom kind may share the short name. */
  resource: string;
  /** Custom kinds take no strategic merge patch. */
  patchType: "strategic" | "json";
}

const PATCHABLE = new Map<string, PatchableKind>([
  ["Deployment", { apiVersion: "apps/v1", resource: "deployment.apps", patchType: "strategic" }],
  ["StatefulSet", { apiVersion: "apps/v1", resource: "statefulset.apps", patchType: "strategic" }],
  ["DaemonSet", { apiVersion: "apps/v1", resource: "daemonset.apps", patchType: "strategic" }],
  ["ReplicaSet", { apiVersion: "apps/v1", resource: "replicaset.apps", patchType: "strategic" }],
  ["ReplicationController", { apiVersion: "v1", resource: "replicationcontroller", patchType: "strategic" }],
  ["CronJob", { apiVersion: "batch/v1", resource: "cronjob.batch", patchType: "strategic" }],
  ["Rollout", { apiVersion: "argoproj.io/v1alpha1", resource: "rollout.argoproj.io", patchType: "json" }],
]);

export function patchableKind(kind: string): PatchableKind | undefined {
  return PATCHABLE.get(kind);
}

/** Where a kind keeps its pod spec. For an unknown kind it is the usual place, which only a manifest can confirm. */
export function podSpecPath(kind: string): string[] {
  if (kind === "Pod") return ["spec"];
  return kind === "CronJob" ? ["spec", "jobTemplate", "spec", "template", "spec"] : ["spec", "template", "spec"];
}

export const CONTAINER_LISTS = ["initContainers", "containers"] as const;
export type ContainerList = (typeof CONTAINER_LISTS)[number];

export function containerListOf(type: ContainerType): ContainerList {
  return type === "container" ? "containers" : "initContainers";
}
