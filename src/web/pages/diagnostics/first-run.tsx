import type { VNode } from "preact";
import { Page } from "../../components/layout.tsx";
import { useService } from "../../shell/service.ts";
import { CollectNow } from "./collect-now.tsx";
import { SourceCard } from "./source-card.tsx";

/** Stands in for the advice while there is none. */
export function FirstRun(): VNode {
  const { sources } = useService().diagnostics;
  const busy = sources.some(({ state }) => state === "running" || state === "waiting");
  return (
    <div class="first-run">
      <Page
        title={busy ? "Collecting the first data" : "No advice yet"}
        about={
          busy
            ? "rightsizer is reading the usage that Prometheus holds. The advice appears here when it is done."
            : "No collection has found a container. The reason is below."
        }
        tools={!busy && <CollectNow />}
      >
        <div class="stack wide">
          {sources.map((source) => (
            <SourceCard key={source.source} status={source} brief />
          ))}
        </div>
      </Page>
    </div>
  );
}
