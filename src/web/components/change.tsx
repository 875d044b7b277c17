import type { VNode } from "preact";
import type { ResourceField, Resources } from "../../model/resources.ts";
import { quantityOf } from "../../model/wording.ts";

interface ChangeProps {
  field: ResourceField;
  from: Resources;
  to: Resources | null;
}

/** `1Gi → 512Mi`, or the value alone if it stays. */
export function Change({ field, from, to }: ChangeProps): VNode {
  if (!to || to[field] === from[field]) return <span class="change same">{quantityOf(from, field)}</span>;
  const unset = field.includes("Limit") ? Number.POSITIVE_INFINITY : 0;
  const rises = (to[field] ?? unset) > (from[field] ?? unset);
  return (
    <span class="change">
      <span class="from">{quantityOf(from, field)}</span> <span class="arrow">→</span>{" "}
      <span class={rises ? "to rises" : "to"}>{quantityOf(to, field)}</span>
    </span>
  );
}
