import type { VNode } from "preact";
import type { SummaryReply } from "../../api/schemas/replies.ts";
import { compareText, distinct } from "../../lib/collections.ts";
import type { Dimension } from "../../model/totals.ts";
import { useApi } from "../api/use-api.ts";
import { changeQuery } from "../routing/route.ts";
import { Choice } from "./choice.tsx";

interface FilterSelectProps {
  /** The parameter in the address. */
  name: string;
  query: URLSearchParams;
  values: readonly string[];
  titleOf(value: string): string;
}

/** Options go by position, since any text, even none, can be a value. */
export function FilterSelect({ name, query, values, titleOf }: FilterSelectProps): VNode {
  const chosen = query.getAll(name);
  const all = distinct([...values, ...chosen]);
  const several = all.length;
  return (
    <select
      aria-label={`Filter by ${name}`}
      class={chosen.length > 0 ? "active" : undefined}
      value={chosen.length > 1 ? several : all.indexOf(chosen[0] as string)}
      onChange={({ currentTarget }) => changeQuery({ [name]: all[Number(currentTarget.value)] ?? null })}
    >
      <option value={-1}>All {name}s</option>
      {all.map((value, index) => (
        <option key={value} value={index}>
          {titleOf(value)}
        </option>
      ))}
      {chosen.length > 1 && <option value={several}>{chosen.map(titleOf).join(", ")}</option>}
    </select>
  );
}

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

type Views = Record<string, Record<string, string>>;

/** Each view is a set of parameters in the address. The last one that the address fits is the chosen one. */
export function ViewChoice({ views, query }: { views: Views; query: URLSearchParams }): VNode {
  const titles = Object.keys(views);
  const cleared = Object.fromEntries(
    Object.values(views).flatMap((view) => Object.keys(view).map((name) => [name, null])),
  );
  const fits = (title: string): boolean =>
    Object.entries(views[title] ?? {}).every(([name, value]) => query.getAll(name).includes(value));
  return (
    <Choice
      label="Show"
      options={titles.map((title) => [title, title])}
      value={titles.findLast(fits)}
      onChange={(title) => changeQuery({ ...cleared, ...views[title] })}
    />
  );
}
