import { cpuQuantity, memoryQuantity } from "./quantity.ts";
import { RESOURCE_FIELDS, type ResourceField, type Resources } from "./workload.ts";

/** Each field's keys in a `resources` block, in the order in which people write them. */
export const FIELD_KEYS = {
  cpuRequestCores: ["requests", "cpu"],
  memoryRequestBytes: ["requests", "memory"],
  cpuLimitCores: ["limits", "cpu"],
  memoryLimitBytes: ["limits", "memory"],
} as const satisfies Record<ResourceField, readonly [string, string]>;

export const FIELDS = Object.keys(FIELD_KEYS) as ResourceField[];

export const REQUEST_AND_LIMIT = [
  ["cpuRequestCores", "cpuLimitCores"],
  ["memoryRequestBytes", "memoryLimitBytes"],
] as const;

export function isLimit(field: ResourceField): boolean {
  return FIELD_KEYS[field][0] === "limits";
}

export function isCpu(field: ResourceField): boolean {
  return FIELD_KEYS[field][1] === "cpu";
}

/** `cpu request`. */
export function fieldName(field: ResourceField): string {
  return `${FIELD_KEYS[field][1]} ${isLimit(field) ? "limit" : "request"}`;
}

export function quantityText(field: ResourceField, value: number | null): string {
  if (value === null) return "none";
  return isCpu(field) ? cpuQuantity(value) : memoryQuantity(value);
}

/** A cluster reports whole millicores and bytes, so a manifest's `1.1Gi` comes back rounded. */
export function sameValue(field: ResourceField, a: number | null, b: number | null): boolean {
  return a === null || b === null ? a === b : Math.abs(a - b) < (isCpu(field) ? 0.00099 : 1);
}

/** For comparing: no limit is the greatest limit, and no request the least request. */
export function sizeOf(field: ResourceField, value: number | null): number {
  return value ?? (isLimit(field) ? Number.POSITIVE_INFINITY : 0);
}

export function isBelow(field: ResourceField, a: number | null, b: number | null): boolean {
  return !sameValue(field, a, b) && sizeOf(field, a) < sizeOf(field, b);
}

export function resourcesFrom(read: (field: ResourceField) => number | null): Resources {
  return Object.fromEntries(RESOURCE_FIELDS.map((field) => [field, read(field)])) as unknown as Resources;
}
