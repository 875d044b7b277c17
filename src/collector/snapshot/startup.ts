import { groupBy } from "../../lib/collections.ts";
import { HOUR } from "../../lib/time.ts";
import type { StateReader } from "./state-reader.ts";

/** Seconds from each pod's last container start to its readiness, by the pod's `objectKey`. */
export async function readStartupSeconds(
  state: StateReader,
  pods: readonly { namespace: string; pod: string }[],
): Promise<Map<string, number>> {
  const fetch = state.ofPods(pods);
  const ready = await fetch({ metric: "kube_pod_status_ready_time" });
  if (ready.length === 0) return new Map();
  const starts = groupBy(await fetch({ metric: "kube_pod_container_state_started" }), ({ labels }) =>
    state.keyOf(labels, "pod"),
  );
  return new Map(
    ready.flatMap(({ labels, value }) => {
      const key = state.keyOf(labels, "pod");
      const seconds = value - Math.max(...(starts.get(key) ?? []).map((start) => start.value));
      // The ready time moves whenever readiness flaps, so a long gap is not a start-up.
      return seconds >= 0 && seconds < HOUR ? [[key, seconds] as const] : [];
    }),
  );
}
