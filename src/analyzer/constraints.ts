import { isBlindTo } from "../model/blind-spots.ts";
import type { LimitRangeConstraint, NamespaceFacts } from "../model/facts.ts";
import type { ResourceName } from "../model/resources.ts";
import type { PodDraft, Side } from "./draft.ts";

/** The strictest of a namespace's LimitRanges, for one type and resource. */
export type Bounds = Partial<Record<LimitRangeConstraint["constraint"], LimitRangeConstraint>>;

export function boundsOf(
  namespace: NamespaceFacts,
  type: LimitRangeConstraint["type"],
  resource: ResourceName,
): Bounds {
  const bounds: Bounds = {};
  for (const each of namespace.limitRanges) {
    if (each.type !== type || each.resource !== resource) continue;
    const known = bounds[each.constraint];
    if (!known || (each.constraint === "min" ? each.value > known.value : each.value < known.value)) {
      bounds[each.constraint] = each;
    }
  }
  return bounds;
}

export interface Requirement {
  code: "quota" | "limit-range";
  /** `ResourceQuota compute` */
  source: string;
}

/** What makes every container set this field. A LimitRange's default counts, since it fills the gap. */
export function requirementFor(namespace: NamespaceFacts, resource: ResourceName, side: Side): Requirement | undefined {
  const bounds = boundsOf(namespace, "Container", resource);
  const range = (side === "limit" ? (bounds.max ?? bounds.default) : bounds.min) ?? bounds.maxLimitRequestRatio;
  if (range) return { code: "limit-range", source: `LimitRange ${range.limitRange}` };
  const quota = namespace.quotas.find((each) => each.resource === `${side}s.${resource}`);
  return quota && { code: "quota", source: `ResourceQuota ${quota.name}` };
}

/** Why the pod's limits cannot be removed, as a subject: "Guaranteed QoS". */
export function whatNeedsLimit({ qos, namespace }: PodDraft, resource: ResourceName): string | undefined {
  if (qos === "Guaranteed") return "Guaranteed QoS";
  const { max, maxLimitRequestRatio } = boundsOf(namespace, "Pod", resource);
  const range = max ?? maxLimitRequestRatio;
  const known = requirementFor(namespace, resource, "limit")?.source ?? (range && `LimitRange ${range.limitRange}`);
  // A default would take the removed limit's place, and may be lower.
  if (isBlindTo(namespace, "limit-ranges")) return known ?? "any LimitRange that is not exported";
  return known ?? (isBlindTo(namespace, "quotas") ? "any ResourceQuota that is not exported" : undefined);
}
