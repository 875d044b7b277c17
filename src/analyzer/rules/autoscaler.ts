import type { Policy } from "../../config/policies.ts";
import { Distribution } from "../../lib/distribution.ts";
import { sum, valueAt } from "../../lib/statistics.ts";
import { describePercent } from "../../lib/text.ts";
import { exceeds, stagesIn } from "../../model/admission.ts";
import type { Autoscaler, AutoscalerTarget } from "../../model/facts.ts";
import { RESOURCE_TITLES, type ResourceName } from "../../model/resources.ts";
import { type Draft, isAdvised, isPatched, type PodDraft, plannedValue, report, SCALES } from "../draft.ts";
import type { FieldDraft, Why } from "../field-draft.ts";
import { holdFor } from "../holds.ts";
import { shareAtLeast } from "../replicas.ts";

/** A utilisation target and the containers whose requests it divides by. */
interface Scaling {
  autoscaler: Autoscaler;
  resource: ResourceName;
  targetPercent: number;
  containers: Draft[];
  policy: Policy;
}

/** An HPA's utilisation is usage over requests, so changing requests changes the replica count. */
export function protectAutoscalers(pod: PodDraft): void {
  const [running] = stagesIn(pod.containers);
  const main = running.find((draft) => draft.type === "container" && !draft.injected && !draft.excluded) ?? running[0];
  if (!main) return;
  for (const autoscaler of pod.workload.autoscalers.filter(({ isUnlinked }) => !isUnlinked)) {
    const isAtMax = reportIfAtMax(autoscaler, main, running);
    for (const target of autoscaler.targets) {
      const scaling = scalingOf(autoscaler, target, running, main.policy);
      if (!scaling) continue;
      if (!isAtMax) keepReplicasFromFalling(scaling);
      if (autoscaler.mayHideContainer && target.container === null) protectEachContainer(scaling);
      keepReplicasFromRising(scaling);
    }
  }
}

function scalingOf(
  autoscaler: Autoscaler,
  target: AutoscalerTarget,
  running: Draft[],
  policy: Policy,
): Scaling | undefined {
  const { metric: resource, type, value: targetPercent, container } = target;
  if ((resource !== "cpu" && resource !== "memory") || type !== "utilization" || !(targetPercent > 0)) return undefined;
  const containers = running.filter((draft) => container === null || draft.facts.name === container);
  return { autoscaler, resource, targetPercent, containers, policy };
}

function reportIfAtMax({ name, maxReplicas }: Autoscaler, main: Draft, running: Draft[]): boolean {
  const share = maxReplicas === null ? 0 : shareAtLeast(main.usage.window, maxReplicas);
  if (share < main.policy.hpaAtMaxShare) return false;
  // With one replica at most, it only scales to zero and back.
  if (maxReplicas === 1) return true;
  const message =
    `HPA ${name} was at its maximum of ${maxReplicas} replicas for ${describePercent(share)} of the time, so it ` +
    "could add no more. Raise maxReplicas, or give each pod more resources.";
  for (const draft of running) if (!draft.injected) report(draft, "hpa-at-max", "warning", message);
  return true;
}

function totals({ containers, resource }: Scaling): { planned: number; current: number } {
  // An HPA cannot work while a request is missing, so there is no replica count to preserve.
  const current = sum(containers, (draft) => draft[resource].request.current ?? Number.POSITIVE_INFINITY);
  return { planned: sum(containers, (draft) => plannedValue(draft, resource, "request")), current };
}

/** The sum of requests at which the mean pod's usage meets the target. */
function demandOf(scaling: Scaling): { usage: number; demand: number } {
  const { containers, resource, policy } = scaling;
  const parts = containers.map(({ facts, policy: { window } }) => `${facts.name} over ${window}`);
  const mean = containers[0]?.usage.memo.of(`${resource} of ${parts.join()}`, () => meanPodUsage(scaling));
  const usage = mean?.percentile(policy.hpaPercentile) ?? 0;
  return { usage, demand: usage / (scaling.targetPercent / 100) };
}

/** The target may be for any one container. What the pod has to give back anyway then goes where that needs it. */
function protectEachContainer(scaling: Scaling): void {
  const { autoscaler, resource, targetPercent, containers } = scaling;
  if (containers.length < 2) return;
  const shortfallOf = (part: Scaling): number =>
    Math.min(totals(part).current, demandOf(part).demand) - totals(part).planned;
  const parts = containers
    .filter(isPatched)
    .map((draft) => ({ ...scaling, containers: [draft] }))
    .filter((part) => shortfallOf(part) > 0);
  const isFree = sum(parts, shortfallOf) <= shortfallOf(scaling) + scaling.policy.tolerance * totals(scaling).planned;
  for (const part of parts) {
    const [draft] = part.containers as [Draft];
    if (!isFree && draft.ignoresHolds) continue;
    keepReplicasFromRising(part);
    if (isFree) continue;
    holdFor(draft, {
      code: "hpa-unknown",
      seen: `HPA ${autoscaler.name} targets ${targetPercent}% of ${RESOURCE_TITLES[resource]} requests, and the metrics do not say whether that is for the whole pod or for this container alone`,
      floors: { [draft[resource].request.name]: draft[resource].request.floor },
      release:
        "Run kube-state-metrics 2.19 or later, and keep kube_state_metrics_build_info so that rightsizer sees its version.",
    });
  }
}

function keepReplicasFromRising(scaling: Scaling): void {
  const { autoscaler, resource, targetPercent, containers, policy } = scaling;
  const { describe } = SCALES[resource];
  const { usage, demand } = demandOf(scaling);
  const { planned, current } = totals(scaling);
  const floor = Math.min(current, demand);
  const text =
    `HPA ${autoscaler.name} targets ${targetPercent}% of the ${RESOURCE_TITLES[resource]} requests, and the average pod's ` +
    `p${policy.hpaPercentile} usage is ${describe(usage)}. Requests that add up to less than ${demand > current ? "today's " : ""}` +
    `${describe(floor)} would add replicas.`;
  const why: Why = { rule: "autoscaler", text, reason: `HPA target of ${targetPercent}%`, settings: ["hpaPercentile"] };
  const raise = (draft: Draft, value: number): void => {
    if (value <= (draft[resource].request.value ?? value)) return;
    draft[resource].moveRequest(value, why);
    report(draft, "hpa-bound", "info", `${text} To reserve less, raise the target.`);
  };

  const patched = containers.filter(isPatched);
  const requests = patched.map((draft) => draft[resource].request);
  if (exceeds(floor, planned)) {
    const values = giveBackCuts(requests, floor - planned, policy.tolerance);
    for (const [i, draft] of patched.entries()) raise(draft, values[i] ?? 0);
  }

  // What is left over is shared among later cuts: an injected sidecar's own, and those that a LimitRange forces.
  const spareEach = Math.max(0, totals(scaling).planned - floor) / containers.length;
  for (const draft of containers.filter(isAdvised)) {
    const { request } = draft[resource];
    const least = plannedValue(draft, resource, "request") - spareEach;
    if (draft.injected && least > 0) raise(draft, Math.min(request.settledAbove(least), request.current ?? 0));
    request.floor = Math.max(request.floor, Math.min(least, request.value ?? 0));
  }
}

/** Each request gives back the same share of its cut, to make up `shortfall`. One that is new can take any amount. */
function giveBackCuts(requests: FieldDraft[], shortfall: number, tolerance: number): number[] {
  const cutOf = ({ current, value }: FieldDraft): number =>
    value === null ? 0 : Math.max(0, (current ?? value + shortfall) - value);
  const cut = requests.filter((request) => cutOf(request) > 0);
  const room = sum(cut, cutOf);
  // Otherwise one container's rounding would be shared out as a further cut each time the advice is applied.
  const slack = sum(cut, ({ current, scale }) =>
    current ? scale.roundUp(current * (1.001 + tolerance)) - current : 0,
  );
  const share = cut.length > 1 && room - shortfall <= slack ? 1 : Math.min(1, shortfall / room);
  return requests.map((request) => {
    if (cutOf(request) === 0) return request.value ?? 0;
    const need = (request.value ?? 0) + share * cutOf(request);
    return Math.min(request.settledAbove(need), request.current ?? Number.POSITIVE_INFINITY);
  });
}

function keepReplicasFromFalling(scaling: Scaling): void {
  const { autoscaler, resource, targetPercent, containers } = scaling;
  const text =
    `HPA ${autoscaler.name} adds replicas to keep ${RESOURCE_TITLES[resource]} at ${targetPercent}% of the requests. ` +
    "Higher requests would only mean fewer, larger pods, so their total is not raised.";
  for (const draft of containers.filter(isPatched)) {
    const { planned, current } = totals(scaling);
    if (!exceeds(planned, current)) return;
    const { request, tie } = draft[resource];
    // A memory request that equals its limit has to follow the limit.
    if (request.value === null || (tie && resource === "memory")) continue;
    const needed = Math.max(request.current ?? 0, request.floor);
    const value = Math.max(request.rounded(needed), request.scale.fitUnder(request.value - (planned - current)));
    if (value >= request.value) continue;
    draft[resource].moveRequest(value, {
      rule: "autoscaler",
      text,
      reason: `HPA target of ${targetPercent}%`,
      settings: ["hpaAtMaxShare"],
    });
    report(draft, "hpa-bound", "info", `${text} To give each pod more room, lower the target.`);
  }
}

function meanPodUsage({ containers, resource }: Scaling): Distribution | null {
  const length = Math.max(0, ...containers.map((draft) => draft.usage.window.steps.replicas.length));
  const totalByStep = new Float32Array(length).fill(Number.NaN);
  for (const { history } of containers) {
    const { replicas } = history.timeline.steps;
    const sums = history.timeline.steps[`${resource}Sum`];
    const offset = replicas.length - length;
    for (let i = 0; i < length; i++) {
      const mean = valueAt(sums, offset + i) / valueAt(replicas, offset + i);
      if (Number.isFinite(mean)) totalByStep[i] = (valueAt(totalByStep, i) || 0) + mean;
    }
  }
  return Distribution.of(totalByStep);
}
