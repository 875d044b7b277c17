import type { VNode } from "preact";
import type { SummaryReply } from "../../../api/schemas/replies.ts";
import type { FindingCode } from "../../../model/findings.ts";
import { findingLabel } from "../../../model/findings.ts";
import { Card } from "../../components/card.tsx";
import { Empty } from "../../components/empty.tsx";
import { figure } from "../../format.ts";
import { withQuery } from "../../routing/links.ts";

export function FindingCounts({ counts, scope }: { counts: SummaryReply["findings"]; scope: URLSearchParams }): VNode {
  const rows = (Object.entries(counts) as [FindingCode, number][]).sort(([, a], [, b]) => b - a);
  return (
    <Card title="Findings" about="The number of containers with each">
      {rows.length === 0 && <Empty title="No findings" />}
      <div class="finding-counts">
        {rows.map(([finding, count]) => (
          <a key={finding} href={withQuery("#/workloads", { finding, snoozed: "false" }, scope)}>
            {findingLabel(finding)} <span class="number muted">{figure(count)}</span>
          </a>
        ))}
      </div>
    </Card>
  );
}
