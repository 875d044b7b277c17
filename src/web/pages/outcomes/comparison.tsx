import type { VNode } from "preact";
import { describePercent } from "../../../analyzer/wording.ts";
import type { Outcome, Period } from "../../../outcomes/outcome.ts";
import { counted } from "../../../reports/wording.ts";
import { DAY, fromIso, HOUR } from "../../../time.ts";
import { figure } from "../../format.ts";

const MEASURES: Record<string, (period: Period) => string> = {
  "OOM kills": ({ oomKills }) => figure(oomKills),
  Restarts: ({ restarts }) => figure(restarts),
  Evictions: ({ evictions }) => figure(evictions),
  Throttled: ({ throttledShare }) => (throttledShare === null ? "–" : describePercent(throttledShare)),
  Replicas: ({ meanReplicas }) => figure(meanReplicas),
};

function lengthOf({ start, end }: Period): string {
  const seconds = fromIso(end) - fromIso(start);
  return seconds < 2 * DAY ? counted(Math.round(seconds / HOUR), "hour") : counted(Math.round(seconds / DAY), "day");
}

export function Comparison({ outcome: { before, after } }: { outcome: Outcome }): VNode {
  return (
    <table class="comparison">
      <thead>
        <tr>
          <td />
          {Object.keys(MEASURES).map((title) => (
            <th key={title} class="number">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {Object.entries({ before, after }).map(([side, period]) => (
          <tr key={side}>
            <th scope="row">
              {lengthOf(period)} {side}
            </th>
            {Object.entries(MEASURES).map(([title, describe]) => (
              <td key={title} class={`number ${describe(period) === describe(before) ? "muted" : "differs"}`}>
                {describe(period)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
