export interface WorkloadId {
  cluster: string;
  namespace: string;
  kind: string;
  name: string;
}

/** The unit of advice. */
export interface UnitId extends WorkloadId {
  container: string;
}

export type ContainerType = "container" | "init" | "sidecar";

/** `null` is a field that the spec does not set. */
export interface Resources {
  cpuRequestCores: number | null;
  cpuLimitCores: number | null;
  memoryRequestBytes: number | null;
  memoryLimitBytes: number | null;
}

export type ResourceField = keyof Resources;

export const RESOURCE_FIELDS = ["cpuRequestCores", "cpuLimitCores", "memoryRequestBytes", "memoryLimitBytes"] as const;

export const NO_RESOURCES: Readonly<Resources> = {
  cpuRequestCores: null,
  cpuLimitCores: null,
  memoryRequestBytes: null,
  memoryLimitBytes: null,
};

export function sameResources(a: Resources, b: Resources): boolean {
  return RESOURCE_FIELDS.every((field) => a[field] === b[field]);
}

// A cluster label may hold any text, so it comes last: no other part can hold a slash.
export function workloadKey({ cluster, namespace, kind, name }: WorkloadId): string {
  return `${namespace}/${kind}/${name}/${cluster}`;
}

export function unitKey(unit: UnitId): string {
  return `${unit.container}/${workloadKey(unit)}`;
}
