import type { VNode } from "preact";
import type { Item } from "../../../api/schemas/replies.ts";
import { RESOURCE_FIELDS } from "../../../model/resources.ts";
import { Card } from "../../components/card.tsx";
import { Change } from "../../components/change.tsx";
import { fieldTitle, measured } from "../../format.ts";

export function Rationale({ item }: { item: Item }): VNode {
  return (
    <Card title="Why these values" about="Every rule that moved or held a value, in order">
      {RESOURCE_FIELDS.map((field) => (
        <div key={field} class="rationale">
          <div class="split">
            <h3>{fieldTitle(field)}</h3>
            <Change field={field} from={item.current} to={item.recommended} />
          </div>
          <ol class="steps">
            {item.rationale
              .filter((step) => step.field === field)
              .map(({ text, value }, index) => (
                <li key={index}>
                  <span>{text}</span>
                  {value !== null && <span class="number muted">{measured(field, value)}</span>}
                </li>
              ))}
          </ol>
        </div>
      ))}
    </Card>
  );
}
