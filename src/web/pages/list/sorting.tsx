import type { VNode } from "preact";
import { changeQuery } from "../../routing/route.ts";

export interface Sorting {
  sort: string;
  order: string;
}

/** The API's sorts, each with its title and the order that it starts in. */
const SORTS = new Map([
  ["saving", { title: "Saving", order: "desc" }],
  ["held", { title: "Held back", order: "desc" }],
  ["risk", { title: "Risk", order: "desc" }],
  ["cost", { title: "Reserved cost", order: "desc" }],
  ["cpu", { title: "CPU freed", order: "desc" }],
  ["memory", { title: "Memory freed", order: "desc" }],
  ["replicas", { title: "Pods", order: "desc" }],
  ["name", { title: "Name", order: "asc" }],
  ["namespace", { title: "Namespace", order: "asc" }],
  ["team", { title: "Team", order: "asc" }],
]);

export function sortingOf(query: URLSearchParams): Sorting {
  const sort = query.get("sort") ?? "saving";
  return { sort, order: query.get("order") ?? SORTS.get(sort)?.order ?? "asc" };
}

export function SortSelect({ sorting }: { sorting: Sorting }): VNode {
  return (
    <select
      aria-label="Sort by"
      value={sorting.sort}
      onChange={({ currentTarget }) => changeQuery({ sort: currentTarget.value, order: null })}
    >
      {[...SORTS].map(([sort, { title }]) => (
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
