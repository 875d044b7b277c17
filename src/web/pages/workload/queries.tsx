import type { VNode } from "preact";
import type { Item } from "../../../api/schemas/replies.ts";
import { describeBytes, describeCores } from "../../../kubernetes/quantity.ts";
import type { QueryAnswer } from "../../../verification/answer.ts";
import { Card } from "../../components/card.tsx";
import { CodeBlock } from "../../components/code-block.tsx";
import { Tag, type Tone } from "../../components/tag.tsx";
import { useService } from "../../shell/service.ts";
import type { Past } from "./events.ts";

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

export function Queries({ item, at, past }: { item: Item; at: string; past: Past | undefined }): VNode {
  const { observed, queries, limitBasis } = item;
  const answer = past?.queryAnswers.at(-1);
  const figures: [string, number | null, (value: number) => string, string][] = [
    ["CPU p90", observed.cpuP90Cores, describeCores, queries.cpuP90Cores],
    ["Memory p90", observed.memoryP90Bytes, describeBytes, queries.memoryP90Bytes],
    ["Memory peak", observed.memoryPeakBytes, describeBytes, queries.memoryPeakBytes],
    [`Memory peak of ${limitBasis.days} days`, limitBasis.peakBytes, describeBytes, limitBasis.query],
  ];
  return (
    <Card
      title="Check it in Prometheus"
      about={`These queries give the observed figures when run at ${at}`}
      tools={answer && <LastAnswer answer={answer} />}
    >
      <div class="card-body columns">
        {figures.map(([name, value, describe, query]) => (
          <CodeBlock
            key={name}
            name={`the query for ${name}`}
            caption={
              <>
                {name} <b>{value === null ? "no samples" : describe(value)}</b>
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
