import type { VNode } from "preact";
import type { SourceStatus } from "../../../api/schemas/replies.ts";
import { describePercent } from "../../../lib/text.ts";

const PHASES = { collecting: "Reading from Prometheus", publishing: "Working out the advice" };

export function Progress({ of: progress }: { of: SourceStatus["progress"] }): VNode {
  const share = progress?.total ? progress.done / progress.total : undefined;
  return (
    <label class="progress">
      <span class="split">
        {progress ? PHASES[progress.phase] : "Starting"}
        {share !== undefined && <span class="number muted">{describePercent(share)}</span>}
      </span>
      <progress value={share ?? 0} />
    </label>
  );
}
