import type { VNode } from "preact";
import type { FindingCode } from "../../../model/findings.ts";
import { findingLabel } from "../../../model/findings.ts";
import { DIMENSIONS } from "../../../model/totals.ts";
import { DimensionFilter } from "../../components/dimension-filter.tsx";
import { FilterSelect } from "../../components/filter-select.tsx";
import { ViewChoice } from "../../components/view-choice.tsx";
import { useService } from "../../shell/service.ts";
import { SearchBox } from "./search-box.tsx";
import { type Sorting, SortSelect } from "./sorting.tsx";

const VIEWS = {
  All: {},
  "At risk": { atRisk: "true" },
  Resize: { status: "resize", snoozed: "false" },
  Keep: { status: "keep" },
  Withheld: { status: "withheld" },
  Snoozed: { snoozed: "true" },
};

export function Filters({ query, sorting }: { query: URLSearchParams; sorting: Sorting }): VNode {
  const { fleet } = useService();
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
        <FilterSelect
          name="finding"
          query={query}
          values={Object.keys(fleet.findings).sort()}
          titleOf={(code) => findingLabel(code as FindingCode)}
        />
        <FilterSelect
          name="hold"
          query={query}
          values={fleet.heldBack.map(({ code }) => code)}
          titleOf={(code) => findingLabel(code as FindingCode)}
        />
        <span class="spacer roomy-only" />
        <SortSelect sorting={sorting} />
      </div>
    </div>
  );
}
