import type { VNode } from "preact";
import type { Item } from "../../../api/schemas/replies.ts";
import { RESOURCE_FIELDS } from "../../../model/resources.ts";
import { Change } from "../../components/change.tsx";
import { Stat, Stats } from "../../components/stats.tsx";
import { fieldTitle } from "../../format.ts";

export function Values({ item }: { item: Item }): VNode {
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
