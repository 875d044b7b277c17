import type { VNode } from "preact";
import { capitalised } from "../../../lib/text.ts";
import { moreOf, type ReportPart } from "../../../model/report/outline.ts";
import { Card } from "../../components/card.tsx";
import { Phrases } from "../../components/phrases.tsx";
import { Tag } from "../../components/tag.tsx";

export const TONES = { bad: "critical", good: "good", plain: "plain" } as const;

function routeOf(url: string | undefined): string | undefined {
  return url && new URL(url).hash;
}

export function PartCard({ part }: { part: ReportPart }): VNode {
  const more = moreOf(part);
  return (
    <Card title={part.title} about={part.intro} tools={more && <a href={routeOf(part.url)}>{more}</a>}>
      <ul class="rows report-lines">
        {part.lines.map(({ name, place, url, badge, tone, values, note }, index) => (
          <li key={index}>
            <div>
              <a class="row-link" href={routeOf(url)}>
                {name}
              </a>
              <div class="small muted">{place}</div>
            </div>
            <div class="report-detail">
              <Phrases of={values} />
              {note && <p class="small muted">{note}</p>}
            </div>
            <Tag tone={TONES[tone]}>{capitalised(badge)}</Tag>
          </li>
        ))}
      </ul>
    </Card>
  );
}
