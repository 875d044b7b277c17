import type { VNode } from "preact";
import { fieldTitle, RESOURCE_FIELDS } from "../../../model/resources.ts";
import type { Recommendation } from "../../../model/schemas/recommendation.ts";
import { Change } from "../../components/change.tsx";
import { Stat, Stats } from "../../components/stats.tsx";

export function Values({ item }: { item: Recommendation }): VNode {
  return (
    <Stats>
      {RESOURCE_FIELDS.map((field) => (
        <Stat
          key={field}
          label={fieldTitle(field)}
          value={<Change field={field} from={item.current} to={item.recommended} />}
          unit={item.recommended?.[field] === item.current[field] ? "unchanged" : undefined}
        >
          {item.reasons[field]}
        </Stat>
      ))}
    </Stats>
  );
}
