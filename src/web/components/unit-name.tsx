import type { VNode } from "preact";
import type { UnitId } from "../../model/workload.ts";
import { unitLink } from "../routing/links.ts";
import { useService } from "../shell/service.ts";

export function UnitName({ unit }: { unit: UnitId & { team: string | null } }): VNode {
  const { fleet } = useService();
  const place = [fleet.groups.length > 1 && unit.cluster, unit.namespace, unit.kind, unit.team && `team ${unit.team}`];
  return (
    <div class="unit-name">
      <a class="row-link" href={unitLink(unit)}>
        {unit.name}
        {unit.container !== unit.name && <span class="container"> / {unit.container}</span>}
      </a>
      <div class="small muted">{place.filter(Boolean).join(" · ")}</div>
    </div>
  );
}
