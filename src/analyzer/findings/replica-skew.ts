import { Mi } from "../../kubernetes/quantity.ts";
import { type Draft, type PodDraft, RESOURCE_NAMES, RESOURCE_TITLES, report, SCALES } from "../draft.ts";
import { valueAt } from "../statistics.ts";

const SKEW_RATIO = 2;
const LEAST_GAP = { cpu: 0.05, memory: 64 * Mi };
/** An hour with several replicas. */
const LEAST_STEPS = 12;

/** Replicas share one spec, so one that is busier most of the time sets the size of all. */
export function reportReplicaSkew(draft: Draft, { workload }: PodDraft): void {
  const { steps } = draft.usage.window;
  for (const resource of RESOURCE_NAMES) {
    if (draft.usage[resource].points !== "steady") continue;
    const busiestByStep = resource === "cpu" ? steps.cpuSteady : steps.memoryPeak;
    const sums = steps[`${resource}Sum`];
    const skewed = { steps: 0, busiest: 0, others: 0 };
    let compared = 0;
    for (let i = 0; i < sums.length; i++) {
      const replicas = valueAt(steps.replicas, i);
      if (!(replicas > 1) || valueAt(steps.starts, i) > 0) continue;
      const busiest = valueAt(busiestByStep, i);
      const others = Math.max(0, valueAt(sums, i) - busiest) / (replicas - 1);
      compared++;
      if (!(busiest >= Math.max(others * SKEW_RATIO, others + LEAST_GAP[resource]))) continue;
      skewed.steps++;
      skewed.busiest += busiest;
      skewed.others += others;
    }
    if (skewed.steps < Math.max(LEAST_STEPS, compared / 2)) continue;
    const { describe } = SCALES[resource];
    const action =
      workload.kind === "DaemonSet"
        ? "Consider a DaemonSet for each kind of node."
        : "That suits a leader whose standbys must be able to take over; otherwise even out the load.";
    report(
      draft,
      "replica-skew",
      "info",
      `The busiest replica uses ${describe(skewed.busiest / skewed.steps)} of ${RESOURCE_TITLES[resource]} and the others ` +
        `${describe(skewed.others / skewed.steps)} on average, but all share one spec. ${action}`,
    );
  }
}
