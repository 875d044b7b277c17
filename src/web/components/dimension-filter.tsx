import type { VNode } from "preact";
import type { SummaryReply } from "../../api/schemas/replies.ts";
import { compareText } from "../../lib/collections.ts";
import type { Dimension } from "../../model/totals.ts";
import { useApi } from "../api/use-api.ts";
import { FilterSelect } from "./filter-select.tsx";

interface DimensionFilterProps {
  name: Dimension;
  query: URLSearchParams;
  /** Always offers the empty value, under this title. */
  none?: string;
}

/** Left out where the fleet offers no choice. */
export function DimensionFilter({ name, query, none }: DimensionFilterProps): VNode | null {
  const groups = useApi<SummaryReply>(`summary?groupBy=${name}`).data?.groups ?? [];
  if (groups.length < 2 && !query.has(name)) return null;
  const values = [...(none ? [""] : []), ...groups.map(({ key }) => key ?? "")].sort(compareText);
  return <FilterSelect name={name} query={query} values={values} titleOf={(value) => value || none || `No ${name}`} />;
}
