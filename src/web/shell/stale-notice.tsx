import type { VNode } from "preact";
import { Notice } from "../components/notice.tsx";
import { useService } from "./service.ts";

export function StaleNotice(): VNode | null {
  const { diagnostics, ago } = useService();
  const stale = diagnostics.sources.flatMap(({ source, advice }) =>
    advice?.stale ? [`${source} (${ago(advice.dataAt)})`] : [],
  );
  if (stale.length === 0) return null;
  return (
    <Notice tone="warning" title="The data is stale">
      The advice may not fit what runs now. Last heard from: {stale.join(", ")}.{" "}
      <a href="#/diagnostics">See the diagnostics</a>
    </Notice>
  );
}
