import { DAY } from "../lib/time.ts";
import { SEVERITIES } from "../model/findings.ts";
import { cpuQuantity, memoryQuantity } from "../model/quantity.ts";
import { qosClassOf, type Resources, sameResources } from "../model/resources.ts";
import type { Recommendation } from "../model/schemas/recommendation.ts";
import { type Draft, fieldsOf, isPatched, type PodDraft, valuesOf } from "./draft.ts";
import type { Points } from "./usage.ts";

type Decided = "container" | "containerType" | "injected" | "status" | "current" | "recommended" | "resources";
type Explained = "observed" | "qos" | "findings" | "rationale" | "reasons";

export interface ContainerAdvice extends Pick<Recommendation, Decided | Explained> {
  limitBasis: { peakBytes: number | null; days: number };
  /** How `observed` was taken, so that a query can repeat it. */
  basis: { windowSeconds: number; cpuPoints: Points; memoryPoints: Points };
}

export function adviceOf(draft: Draft, pod: PodDraft): ContainerAdvice {
  const { facts, usage, policy, cpu, memory } = draft;
  const recommended = draft.withheld ? null : valuesOf(draft);
  const planned = pod.containers.map((each) => (isPatched(each) ? valuesOf(each) : each.current));
  return {
    container: facts.name,
    containerType: draft.type,
    injected: draft.injected,
    status: statusOf(draft.current, recommended),
    current: facts.resources,
    recommended,
    resources: recommended && quantitiesOf(recommended),
    observed: {
      cpuP90Cores: tidyCores(usage.cpu.distribution?.percentile(90)),
      memoryP90Bytes: tidyBytes(usage.memory.distribution?.percentile(90)),
      memoryPeakBytes: tidyBytes(usage.peakBytes),
    },
    limitBasis: { peakBytes: tidyBytes(draft.peak?.bytes), days: policy.peakHistory / DAY },
    basis: { windowSeconds: policy.window, cpuPoints: usage.cpu.points, memoryPoints: usage.memory.points },
    qos: { current: pod.qos, recommended: qosClassOf(planned) },
    findings: draft.findings.toSorted((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity)),
    rationale: fieldsOf(draft).flatMap((field) => {
      const tidy = field.name.startsWith("cpu") ? tidyCores : tidyBytes;
      // The last value is the advice itself, and stays exact.
      return field.steps.map((step) => (step.value === field.value ? step : { ...step, value: tidy(step.value) }));
    }),
    reasons: {
      cpuRequestCores: cpu.request.reason,
      cpuLimitCores: cpu.limit.reason,
      memoryRequestBytes: memory.request.reason,
      memoryLimitBytes: memory.limit.reason,
    },
  };
}

function statusOf(current: Resources, recommended: Resources | null): ContainerAdvice["status"] {
  if (!recommended) return "withheld";
  return sameResources(current, recommended) ? "keep" : "resize";
}

/** As a container's `resources` block. */
export function quantitiesOf(values: Resources): NonNullable<Recommendation["resources"]> {
  const block = (cores: number | null, bytes: number | null): { cpu?: string; memory?: string } => ({
    ...(cores !== null && { cpu: cpuQuantity(cores) }),
    ...(bytes !== null && { memory: memoryQuantity(bytes) }),
  });
  const requests = block(values.cpuRequestCores, values.memoryRequestBytes);
  const limits = block(values.cpuLimitCores, values.memoryLimitBytes);
  return { ...(Object.keys(requests).length > 0 && { requests }), ...(Object.keys(limits).length > 0 && { limits }) };
}

// Drops the digits that a 32-bit float makes up.
function tidyCores(cores: number | null | undefined): number | null {
  return typeof cores === "number" ? Number(cores.toPrecision(6)) : null;
}

function tidyBytes(bytes: number | null | undefined): number | null {
  return typeof bytes === "number" ? Math.round(bytes) : null;
}
