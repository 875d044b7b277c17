import type { VNode } from "preact";
import { counted, describePercent } from "../../../lib/text.ts";
import { DAY, fromIso, HOUR } from "../../../lib/time.ts";
import type { Outcome, Period } from "../../../model/schemas/outcome.ts";
import { figure } from "../../format.ts";

const MEASURES: Record<string, (period: Period) => string> = {
  "OOM kills": ({ oomKills }) => figure(oomKills),
  Restarts: ({ restarts }) => figure(restarts),
  Evictions: ({ evictions }) => (evictions === null ? "not exported" : figure(evictions)),
  Throttled: ({ throttledShare }) => (throttledShare === null ? "–" : describePercent(throttledShare)),
  "Mean replicas": ({ meanReplicas }) => figure(meanReplicas),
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
          <th class="number">{lengthOf(before)} before</th>
          <th class="number">{lengthOf(after)} after</th>
        </tr>
      </thead>
      <tbody>
        {Object.entries(MEASURES).map(([title, describe]) => (
          <tr key={title}>
            <th scope="row">{title}</th>
            <td class="number muted">{describe(before)}</td>
            <td class={`number ${describe(after) === describe(before) ? "muted" : "differs"}`}>{describe(after)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
