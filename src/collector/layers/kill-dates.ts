import { STEP } from "../../lib/time.ts";
import type { DirectoryPod } from "../directory.ts";
import { ownLabel } from "../reader.ts";
import type { Run } from "../run.ts";
import type { SeenKill } from "./kill-evidence.ts";

interface PodKill extends SeenKill {
  pod: DirectoryPod;
  unit: { container: string };
}

/** Times that lie close to a kill, best first: the start of the run after it, or the end or start of its own. */
const NEARBY_TIMES: Record<NonNullable<SeenKill["undated"]>, string[]> = {
  lastKilled: ["kube_pod_container_state_started", "container_start_time_seconds"],
  killedNow: ["kube_pod_completion_time", "kube_pod_container_state_started", "kube_pod_created"],
};

/** A pod shows its last kill for as long as it exists, so one from before Prometheus's oldest sample would seem new. */
export async function backdate({ reader, directory }: Run, kills: readonly PodKill[]): Promise<void> {
  for (const [signal, metrics] of Object.entries(NEARBY_TIMES)) {
    for (const metric of metrics) {
      const undated = kills.filter((kill) => kill.undated === signal);
      const spans = undated.map(({ pod, seenAt }) => ({ ...pod, start: seenAt - STEP, end: seenAt }));
      await reader.rangeOfPods({ file: "state-last", metric }, spans, ({ labels, values }, grid) => {
        const pod = directory.podOf(labels);
        const isOfPod = !metric.includes("container_");
        for (const kill of undated) {
          if (kill.pod !== pod || !(isOfPod || ownLabel(labels, "container") === kill.unit.container)) continue;
          const time = values[(kill.seenAt - grid.start) / STEP - 1] as number;
          // Of two runs in the step, the later is the one after the kill.
          if (time > 0) kill.at = Math.min(kill.seenAt, Math.round(kill.undated ? time : Math.max(kill.at, time)));
          if (time > 0) kill.undated = undefined;
        }
      });
    }
  }
}
