import type { VNode } from "preact";
import { describePercent } from "../../../lib/text.ts";
import type { Totals } from "../../../model/schemas/totals.ts";
import { Stat, Stats } from "../../components/stats.tsx";
import { figure } from "../../format.ts";
import { type QueryChanges, withQuery } from "../../routing/links.ts";
import { useService } from "../../shell/service.ts";

export function Headline({ totals, scope }: { totals: Totals; scope: URLSearchParams }): VNode {
  const { money } = useService();
  const { savingsMonthly, increasesMonthly, currentMonthly, atRisk, resize, keep, withheld, snoozed } = totals;
  const list = (filters: QueryChanges): string => withQuery("#/workloads", filters, scope);
  const others = Object.entries({ "to keep": keep, withheld, snoozed }).filter(([, count]) => count > 0);
  return (
    <Stats>
      <Stat label="Possible saving" value={money(savingsMonthly)} unit="a month" tone="good" href={list({})}>
        {describePercent(savingsMonthly / (currentMonthly || 1))} of {money(currentMonthly)} in reserved capacity
        {totals.heldBackMonthly >= 0.5 && `. ${money(totals.heldBackMonthly)} more is held back`}
      </Stat>
      <Stat label="Needed increases" value={money(increasesMonthly)} unit="a month" href={list({ order: "asc" })}>
        For containers that ask for too little
      </Stat>
      <Stat
        label="At risk"
        value={figure(atRisk)}
        unit={atRisk === 1 ? "container" : "containers"}
        tone={atRisk > 0 ? "critical" : "plain"}
        href={list({ atRisk: "true", sort: "risk" })}
      >
        Killed, failing, throttled or growing
      </Stat>
      <Stat
        label="To resize"
        value={figure(resize)}
        unit={`of ${figure(totals.containers)}`}
        href={list({ status: "resize", snoozed: "false" })}
      >
        {others.map(([state, count]) => `${figure(count)} ${state}`).join(", ")}
      </Stat>
    </Stats>
  );
}
