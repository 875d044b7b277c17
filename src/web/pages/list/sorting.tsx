import type { VNode } from "preact";
import { changeQuery } from "../../routing/route.ts";

export interface Sorting {
  sort: string;
  order: string;
}

/** The API's sorts, each with its title. Figures start with the largest, and text with A. */
const BY_FIGURE = {
  saving: "Saving",
  held: "Held back",
  heap: "Saving by heap",
  risk: "Risk",
  cost: "Reserved cost",
  cpu: "CPU freed",
  memory: "Memory freed",
  replicas: "Pods",
};
const SORTS = { ...BY_FIGURE, name: "Name", namespace: "Namespace", team: "Team" };

export function sortingOf(query: URLSearchParams): Sorting {
  const sort = query.get("sort") ?? "saving";
  return { sort, order: query.get("order") ?? (Object.hasOwn(BY_FIGURE, sort) ? "desc" : "asc") };
}

export function SortSelect({ sorting }: { sorting: Sorting }): VNode {
  return (
    <select
      aria-label="Sort by"
      value={sorting.sort}
      onChange={({ currentTarget }) => changeQuery({ sort: currentTarget.value, order: null })}
    >
      {Object.entries(SORTS).map(([sort, title]) => (
        <option key={sort} value={sort}>
          Sort: {title}
        </option>
      ))}
    </select>
  );
}

interface HeaderProps {
  by: string;
  sorting: Sorting;
  class?: string;
  children: string;
}

export function SortHeader({ by, sorting, class: className, children }: HeaderProps): VNode {
  const active = sorting.sort === by;
  const ascending = sorting.order === "asc";
  const [current, reversed] = ascending ? (["ascending", "desc"] as const) : (["descending", "asc"] as const);
  return (
    <th class={className} aria-sort={active ? current : undefined}>
      <button type="button" onClick={() => changeQuery({ sort: by, order: active ? reversed : null })}>
        {children}
        {active && <span aria-hidden="true"> {ascending ? "↑" : "↓"}</span>}
      </button>
    </th>
  );
}
