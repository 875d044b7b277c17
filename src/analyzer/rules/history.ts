import { counted, describeDuration } from "../../lib/text.ts";
import { DAY } from "../../lib/time.ts";
import { type Draft, fieldsOf, type PodDraft, report, withhold } from "../draft.ts";
import type { Why } from "../field-draft.ts";
import { killFloor } from "./oom-kill.ts";
import { presentMemoryTie } from "./qos.ts";

/** A CPU rate needs two samples in a step. Rates from fewer of the steps than this come only from the longer runs. */
const LEAST_CPU_SHARE = 0.25;

export function keepUnmeasuredCpu(draft: Draft): void {
  const { cpu, memory } = draft.usage;
  if (!memory.distribution || (cpu.distribution?.count ?? 0) >= LEAST_CPU_SHARE * memory.distribution.count) return;
  const why: Why = {
    rule: "too-brief",
    text: "It runs too briefly for a CPU rate, which takes two scrapes, so its CPU values stay.",
    reason: "too brief to measure",
  };
  draft.cpu.request.restore(why);
  draft.cpu.limit.restore(why);
  report(draft, "no-usage-data", "info", `${why.text} Scrape cAdvisor more often to size them.`);
}

/** The thresholds suit a week's window. A shorter window could never meet them, so they shrink with it. */
export function reachableHistory(seconds: number, windowSeconds: number): number {
  return Math.min(seconds, Math.max(windowSeconds - DAY, windowSeconds * (6 / 7)));
}

export function respectShortHistory(draft: Draft, pod: PodDraft): void {
  const { policy, usage } = draft;
  const reachable = (seconds: number): number => reachableHistory(seconds, policy.window);
  const trustedDays = Math.min(policy.trustedDays, Math.ceil(policy.window / DAY));
  const span = `Samples span ${describeDuration(usage.spanSeconds)}`;

  if (!usage.memory.distribution) {
    reportNoUsage(draft, pod);
    raiseOnlyForKill(draft, pod, "no usage samples");
  } else if (usage.spanSeconds < reachable(policy.minHistory)) {
    const needed = describeDuration(reachable(policy.minHistory));
    report(draft, "short-history", "info", `${span}, and advice needs ${needed}. Look again when it has run longer.`);
    raiseOnlyForKill(draft, pod, `under ${needed} of history`);
  } else if (usage.spanSeconds < reachable(policy.trustedHistory) || usage.daysWithSamples < trustedDays) {
    const seen = `${span} and fall on ${counted(usage.daysWithSamples, "day")}`;
    const needed = `${describeDuration(reachable(policy.trustedHistory))} and fall on ${trustedDays}`;
    lowerNothing(draft, seen);
    report(
      draft,
      "short-history",
      "info",
      `${seen}, which may miss a weekly peak. Nothing is lowered and no limit is added until they span ${needed}.`,
    );
  }
}

function reportNoUsage(draft: Draft, { workload }: PodDraft): void {
  let cause = "Check that its pods start, and that cAdvisor is scraped on their nodes.";
  if (draft.type === "init") cause = "An init container is seen only if a pod starts and a scrape catches it running.";
  else if (workload.replicas === 0) cause = "It has no pods now. Look again after it has run.";
  const severity = draft.type === "init" || workload.replicas === 0 ? "info" : "warning";
  report(draft, "no-usage-data", severity, `No usage samples in ${describeDuration(draft.policy.window)}. ${cause}`);
}

function raiseOnlyForKill(draft: Draft, pod: PodDraft, cause: string): void {
  const { memory, usage } = draft;
  const floor = killFloor(draft);
  if (!floor || memory.limit.current === null || memory.limit.current >= floor.bytes) {
    withhold(draft, "short-history", cause);
    return;
  }
  const text = `With ${cause}, only an OOM kill changes anything.`;
  for (const field of fieldsOf(draft)) field.restore({ rule: "short-history", text, reason: cause });
  memory.tie = presentMemoryTie(draft, pod);
  memory.limit.holdAbove(floor.bytes, floor.why);
  const peak = memory.limit.describe(usage.peakBytes);
  memory.limit.holdAbove(usage.peakBytes ?? 0, { rule: "peak", text: `The peak is ${peak}.`, reason: `peak ${peak}` });
}

function lowerNothing(draft: Draft, seen: string): void {
  const why = (outcome: string): Why => ({
    rule: "short-history",
    text: `${seen}, so ${outcome}.`,
    reason: `short history: ${outcome}`,
    settings: ["trustedHistory", "trustedDays"],
  });
  for (const { request, limit } of [draft.cpu, draft.memory]) {
    request.holdAbove(request.current ?? 0, why("it is not lowered"));
    if (limit.current === null) limit.restore(why("no limit is added"));
    else limit.holdAbove(limit.current, why("it is not lowered"));
  }
  if (draft.memory.limit.value === null) draft.memory.tie = undefined;
}
