import { SharedValue } from "../shared-value.ts";
import { type QueryChanges, withQuery } from "./links.ts";

export interface Route {
  /** As it stands in the address, with its `#`. */
  path: string;
  segments: string[];
  query: URLSearchParams;
  /** Reached by a link, not by the back or forward button. */
  fresh: boolean;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function readRoute(): Route {
  const [path = "", ...rest] = (location.hash || "#/").split("?");
  const fresh = history.state === null;
  if (fresh) history.replaceState("seen", "");
  const segments = path.slice(1).split("/").filter(Boolean).map(decoded);
  return { path, segments, query: new URLSearchParams(rest.join("?")), fresh };
}

export const route = new SharedValue(readRoute());
addEventListener("hashchange", () => (route.value = readRoute()));

/** Starts at the first page again, unless the changes name another. */
export function changeQuery(changes: QueryChanges, how: "pushState" | "replaceState" = "pushState"): void {
  const { path, query } = route.value;
  history[how]("seen", "", withQuery(path, { cursor: null, from: null, ...changes }, query));
  route.value = readRoute();
}
