import type { VNode } from "preact";
import { changeQuery } from "../routing/route.ts";
import { Choice } from "./choice.tsx";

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
