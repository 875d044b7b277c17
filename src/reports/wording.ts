import type { FindingCode } from "../analyzer/finding-codes.ts";
import { quantityText } from "../kubernetes/fields.ts";
import { RESOURCE_FIELDS, type ResourceField, type Resources } from "../kubernetes/workload.ts";

export const FIELD_NAMES: Record<ResourceField, string> = {
  cpuRequestCores: "CPU request",
  cpuLimitCores: "CPU limit",
  memoryRequestBytes: "memory request",
  memoryLimitBytes: "memory limit",
};

export function changedFields(from: Resources, to: Resources): ResourceField[] {
  return RESOURCE_FIELDS.filter((field) => from[field] !== to[field]);
}

export function quantityOf(resources: Resources, field: ResourceField): string {
  return quantityText(field, resources[field]);
}

/** Each changed field, as `CPU request 1 → 300m`. */
export function describeChange(from: Resources, to: Resources): string[] {
  return changedFields(from, to).map(
    (field) => `${FIELD_NAMES[field]} ${quantityOf(from, field)} → ${quantityOf(to, field)}`,
  );
}

/** The old value of each changed field, as `CPU request 1, memory limit 2Gi`. */
export function describeWayBack(from: Resources, to: Resources): string {
  return changedFields(from, to)
    .map((field) => `${FIELD_NAMES[field]} ${quantityOf(from, field)}`)
    .join(", ");
}

const FINDING_LABELS: Partial<Record<FindingCode, string>> = {
  "oom-killed": "OOM killed",
  "trouble-after-cut": "Trouble after a cut",
  "cpu-throttled": "CPU throttled",
  "jvm-heap": "JVM heap",
  "hpa-bound": "Held by an HPA",
  "hpa-at-max": "HPA at its maximum",
  "hpa-unknown": "Unknown autoscaler",
  "limit-range": "LimitRange",
  "best-effort": "BestEffort",
};

export function findingLabel(code: FindingCode): string {
  return FINDING_LABELS[code] ?? code.replaceAll("-", " ").replace(/^./, (letter) => letter.toUpperCase());
}

/** Without line breaks, terminal controls or marks that turn the text's direction. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, " ");
}
