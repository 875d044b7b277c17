import type { VNode } from "preact";
import { distinct } from "../../lib/collections.ts";
import { changeQuery } from "../routing/route.ts";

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
