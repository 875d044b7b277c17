import type { VNode } from "preact";
import type { SummaryReply } from "../../../api/schemas/replies.ts";
import { counted } from "../../../lib/text.ts";
import { DIMENSIONS } from "../../../model/totals.ts";
import { useApi } from "../../api/use-api.ts";
import { CapacityBars } from "../../components/capacity-bars.tsx";
import { Card } from "../../components/card.tsx";
import { DimensionFilter } from "../../components/dimension-filter.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Page } from "../../components/page.tsx";
import { pickQuery, withQuery } from "../../routing/links.ts";
import { useService } from "../../shell/service.ts";
import { Breakdown } from "./breakdown.tsx";
import { FindingCounts } from "./finding-counts.tsx";
import { Headline } from "./headline.tsx";
import { HeldBackCard } from "./held-back.tsx";
import { AtRisk, BiggestSavings } from "./shortlists.tsx";
import { Trend } from "./trend.tsx";

const TREND_DAYS = "90";

export function OverviewPage({ query }: { query: URLSearchParams }): VNode {
  const { day, time } = useService();
  const scope = pickQuery(query, DIMENSIONS);
  const summary = useApi<SummaryReply>(withQuery("summary", { days: TREND_DAYS }, scope));
  const { window, dataAt, totals } = summary.data ?? {};
  return (
    <Page
      title="Overview"
      about={
        window && dataAt && totals
          ? `${counted(totals.containers, "container")}, by their usage from ${day(window.start)} to ${time(dataAt)}`
          : "\u00a0"
      }
      tools={DIMENSIONS.map((name) => <DimensionFilter key={name} name={name} query={query} />)}
    >
      <Loaded from={summary}>
        {({ totals, trend = [], findings, heldBack }) => (
          <div class="stack wide">
            <Headline totals={totals} scope={scope} />
            <div class="columns">
              <Card title="Capacity" about="Requests times replicas, on average over the window">
                <CapacityBars totals={totals} />
              </Card>
              <Trend days={trend} />
            </div>
            <div class="columns">
              <AtRisk scope={scope} />
              <BiggestSavings scope={scope} heldBack={heldBack} />{" "}
            </div>
            <HeldBackCard causes={heldBack} scope={scope} />
            <div class="columns uneven">
              <Breakdown scope={scope} />
              <FindingCounts counts={findings} scope={scope} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
