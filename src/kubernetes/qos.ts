import { RESOURCE_FIELDS, type Resources } from "./workload.ts";

export type QosClass = "Guaranteed" | "Burstable" | "BestEffort";

/** Of a pod with these containers, init containers among them. Kubernetes reads zero as not set. */
export function qosClassOf(containers: readonly Resources[]): QosClass {
  if (containers.every((resources) => RESOURCE_FIELDS.every((field) => !resources[field]))) return "BestEffort";
  return containers.every(isGuaranteed) ? "Guaranteed" : "Burstable";
}

function isGuaranteed({ cpuRequestCores, cpuLimitCores, memoryRequestBytes, memoryLimitBytes }: Resources): boolean {
  // A limit with no request is copied to the request when the pod is made.
  const equal = (request: number | null, limit: number | null): boolean => !!limit && (request ?? limit) === limit;
  return equal(cpuRequestCores, cpuLimitCores) && equal(memoryRequestBytes, memoryLimitBytes);
}
