import { SharedValue } from "../shared-value.ts";
import { type QueryChanges, withQuery } from "./links.ts";

export interface PageRoute {
  /** As it stands in the address, with its `#`. */
  path: string;
  segments: string[];
  query: URLSearchParams;
  /** Where to scroll to once the page is drawn, if anywhere. */
  scrollTop?: number;
}

// The browser would restore the position too early, while the page before is still on show.
history.scrollRestoration = "manual";
/** By the id that each history entry has as its state. */
const scrollTops = new Map<number, number>();
let entryId: number = history.state;

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function arrive(): PageRoute {
  scrollTops.set(entryId, scrollY);
  if (history.state === null) history.replaceState(Math.random(), "");
  entryId = history.state;
  const [path = "", ...rest] = (location.hash || "#/").split("?");
  const segments = path.slice(1).split("/").filter(Boolean).map(decoded);
  return { path, segments, query: new URLSearchParams(rest.join("?")) };
}

export const route = new SharedValue(arrive());
addEventListener("hashchange", () => (route.value = { ...arrive(), scrollTop: scrollTops.get(entryId) ?? 0 }));

/** Starts at the first page again, unless the changes name another. */
export function changeQuery(changes: QueryChanges, how: "pushState" | "replaceState" = "pushState"): void {
  const { path, query } = route.value;
  history[how](Math.random(), "", withQuery(path, { cursor: null, from: null, ...changes }, query));
  route.value = arrive();
}
