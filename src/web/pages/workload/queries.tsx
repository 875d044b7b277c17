import type { VNode } from "preact";
import type { QueryAnswer } from "../../../model/schemas/query-answer.ts";
import type { Recommendation } from "../../../model/schemas/recommendation.ts";
import { observedFigures } from "../../../model/wording.ts";
import { CodeBlock } from "../../components/code-block.tsx";
import { Card } from "../../components/layout.tsx";
import { Tag, type Tone } from "../../components/tag.tsx";
import { useService } from "../../shell/service.ts";
import type { Past } from "./history.tsx";

const VERDICTS: Record<QueryAnswer["outcome"], [Tone, string]> = {
  agrees: ["good", "Prometheus agreed"],
  repaired: ["good", "Prometheus agreed after a second collection"],
  differs: ["warning", "Prometheus gave other figures"],
  "not-held": ["plain", "Prometheus no longer held the whole window"],
  failed: ["warning", "Prometheus refused a query"],
};

function LastAnswer({ answer }: { answer: QueryAnswer }): VNode {
  const [tone, verdict] = VERDICTS[answer.outcome];
  return (
    <Tag tone={tone}>
      {verdict} on {useService().day(answer.at)}
    </Tag>
  );
}

export function Queries({ item, at, past }: { item: Recommendation; at: string; past: Past | undefined }): VNode {
  const answer = past?.queryAnswers.at(-1);
  return (
    <Card
      title="Check it in Prometheus"
      about={`These queries give the observed figures when run at ${at}`}
      tools={answer && <LastAnswer answer={answer} />}
    >
      <div class="card-body columns queries">
        {observedFigures(item).map(({ name, value, query }) => (
          <CodeBlock
            key={name}
            name={`the query for ${name}`}
            caption={
              <>
                {name} <b>{value}</b>
              </>
            }
            text={query}
            language="line"
          />
        ))}
      </div>
    </Card>
  );
}
