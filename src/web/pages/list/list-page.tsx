import type { VNode } from "preact";
import type { ListReply } from "../../../api/schemas/replies.ts";
import { counted } from "../../../lib/text.ts";
import { DIMENSIONS } from "../../../model/totals.ts";
import { useApi } from "../../api/use-api.ts";
import { DownloadButton } from "../../components/action-button.tsx";
import { Empty } from "../../components/empty.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Page } from "../../components/page.tsx";
import { Pager, pageParameters } from "../../components/pager.tsx";
import { changedQuery, pickQuery, withQuery } from "../../routing/links.ts";
import { Filters } from "./filters.tsx";
import { ItemTable } from "./item-table.tsx";
import { sortingOf } from "./sorting.tsx";

const FILTERS = [...DIMENSIONS, "q", "name", "container", "status", "finding", "hold", "severity", "atRisk", "snoozed"];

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
