import type { VNode } from "preact";
import { fieldTitle, RESOURCE_FIELDS } from "../../../model/resources.ts";
import type { Recommendation } from "../../../model/schemas/recommendation.ts";
import { describeHold } from "../../../model/wording.ts";
import { Change } from "../../components/change.tsx";
import { Card, Stat, Stats } from "../../components/layout.tsx";
import { Prose } from "../../components/prose.tsx";
import { measured } from "../../format.ts";
import { useService } from "../../shell/service.ts";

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

export function Rationale({ item }: { item: Recommendation }): VNode {
  const { money } = useService();
  return (
    <Card title="Why these values" about="Every rule that moved or held a value, in order">
      {item.holds.map((hold) => (
        <p key={hold.code} class="rationale">
          <Prose text={describeHold(hold, money)} />
        </p>
      ))}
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
