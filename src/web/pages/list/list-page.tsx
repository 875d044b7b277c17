import type { VNode } from "preact";
import type { ListReply } from "../../../api/schemas/replies.ts";
import { counted } from "../../../lib/text.ts";
import { type FindingCode, findingLabel } from "../../../model/findings.ts";
import { DIMENSIONS } from "../../../model/totals.ts";
import { useApi } from "../../api/use-api.ts";
import { DownloadButton } from "../../components/action-button.tsx";
import { Page } from "../../components/layout.tsx";
import { Empty, Loaded } from "../../components/loaded.tsx";
import { Pager, pageParameters } from "../../components/pager.tsx";
import { DimensionFilter, FilterSelect, ViewChoice } from "../../components/query-filters.tsx";
import { changedQuery, pickQuery, withQuery } from "../../routing/links.ts";
import { useService } from "../../shell/service.ts";
import { ItemTable } from "./item-table.tsx";
import { SearchBox } from "./search-box.tsx";
import { type Sorting, SortSelect, sortingOf } from "./sorting.tsx";

const FILTERS = [
  ...DIMENSIONS,
  "q",
  "name",
  "container",
  "status",
  "finding",
  "hold",
  "severity",
  "atRisk",
  "snoozed",
  "heap",
];

export function ListPage({ query }: { query: URLSearchParams }): VNode {
  const filters = pickQuery(query, FILTERS);
  const sorting = sortingOf(query);
  const selection = changedQuery(filters, { ...sorting });
  const list = useApi<ListReply>(withQuery("recommendations", pageParameters(query), selection));
  return (
    <Page
      title="Workloads"
      about={
        <>
          <span role="status">{list.data ? counted(list.data.total, "container") : "\u00a0"}</span>
          {(filters.size > 0 || list.error) && <a href="#/workloads">Clear the filters</a>}
        </>
      }
      tools={<DownloadButton path={withQuery("recommendations", {}, selection)} name="recommendations" format="CSV" />}
    >
      <Filters query={query} sorting={sorting} />
      <div class="card">
        <Loaded from={list}>
          {(page) =>
            page.items.length === 0 ? (
              <Empty title="No container matches">Try fewer words, or fewer filters.</Empty>
            ) : (
              <>
                <ItemTable items={page.items} sorting={sorting} />
                <Pager query={query} page={page} />
              </>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

const VIEWS = {
  All: {},
  "At risk": { atRisk: "true" },
  Resize: { status: "resize", snoozed: "false" },
  Heaps: { heap: "true", snoozed: "false" },
  Keep: { status: "keep" },
  Withheld: { status: "withheld" },
  Snoozed: { snoozed: "true" },
};

export function Filters({ query, sorting }: { query: URLSearchParams; sorting: Sorting }): VNode {
  const { fleet } = useService();
  const titleOf = (code: string): string => findingLabel(code as FindingCode);
  return (
    <div class="filters">
      <div class="tools">
        <SearchBox text={query.get("q") ?? ""} />
        <ViewChoice views={VIEWS} query={query} />
      </div>
      <div class="tools">
        {DIMENSIONS.map((name) => (
          <DimensionFilter key={name} name={name} query={query} />
        ))}
        <FilterSelect name="finding" query={query} values={Object.keys(fleet.findings).sort()} titleOf={titleOf} />
        <FilterSelect name="hold" query={query} values={fleet.heldBack.map(({ code }) => code)} titleOf={titleOf} />
        <span class="spacer roomy-only" />
        <SortSelect sorting={sorting} />
      </div>
    </div>
  );
}
