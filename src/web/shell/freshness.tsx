import type { VNode } from "preact";
import type { Tone } from "../components/tag.tsx";
import { type ServiceView, useService } from "./service.ts";

function freshnessOf({ diagnostics: { sources, store }, fleet, ago }: ServiceView): [Tone, string] {
  if (!store.reachable) return ["critical", "Database down"];
  if (sources.some(({ state }) => state === "running")) return ["info", "Collecting"];
  if (sources.some(({ state }) => state === "failing")) return ["critical", "Collection failing"];
  if (!fleet.dataAt) return ["plain", "No data yet"];
  return [sources.some(({ advice }) => advice?.stale) ? "warning" : "good", `Updated ${ago(fleet.dataAt)}`];
}

export function Freshness(): VNode {
  const [tone, text] = freshnessOf(useService());
  return (
    <a class="freshness" href="#/diagnostics">
      <span class={`dot ${tone}`} />
      {text}
    </a>
  );
}
