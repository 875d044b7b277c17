import { Distribution } from "../../lib/distribution.ts";
import { placesAbove, valueAt } from "../../lib/statistics.ts";
import { describeDuration } from "../../lib/text.ts";
import { STEP } from "../../lib/time.ts";
import { describeBytes, describeCores, Mi } from "../../model/quantity.ts";
import type { ResourceName } from "../../model/resources.ts";
import { type Draft, type PodDraft, report } from "../draft.ts";
import { startOf } from "../evidence/start.ts";
import type { Usage } from "../usage.ts";

/** Start-up is a spike when it takes this many times the steady use, and this much more. */
const SPIKE = { cpu: { ratio: 2, excess: 0.1 }, memory: { ratio: 1.5, excess: 64 * Mi } };
const PROBE_PERIOD_SECONDS = 10;
const ASSUMED_STARTUP_SECONDS = 100;
const LEAST_SLOWDOWN = 3;

export function reportStartupSpike(draft: Draft, pod: PodDraft): void {
  const { usage } = draft;
  const cpu = usage.memo.of("cpu spike", () => spikeOf(usage, "cpu"));
  const memory = usage.memo.of("memory spike", () => spikeOf(usage, "memory"));
  if (!cpu && !memory) return;
  const figures = [
    cpu && `${describeCores(cpu.startup)} CPU against ${describeCores(cpu.steady)}`,
    memory && `${describeBytes(memory.startup)} against ${describeBytes(memory.steady)}`,
  ];
  const seconds = pod.workload.startupSeconds || null;
  const usual = seconds ?? ASSUMED_STARTUP_SECONDS;
  // A step's rate spreads a short start over five minutes.
  const cpuSeconds = startOf(draft, pod)?.cpuSeconds ?? (cpu?.startup ?? 0) * Math.max(usual, STEP);
  // On a full node a container gets only its request, so that is what its start has to make do with.
  const slowest = usual + cpuSeconds / (draft.cpu.request.value ?? Number.POSITIVE_INFINITY);
  const failures = Math.ceil(Math.max(LEAST_SLOWDOWN * usual, slowest) / PROBE_PERIOD_SECONDS);
  const length = seconds ? `takes ${describeDuration(seconds)}` : "ends within 10 minutes (no ready time is exported)";
  report(
    draft,
    "startup-spike",
    "info",
    `Start-up ${length} and uses ${figures.filter(Boolean).join(", and ")} afterwards. The requests do not cover start-up, so it may ` +
      `be slower on a busy node. Add a startupProbe with periodSeconds: ${PROBE_PERIOD_SECONDS} and ` +
      `failureThreshold: ${Math.max(6, failures)}, so that a liveness probe does not kill it.`,
  );
}

function spikeOf(usage: Usage, resource: ResourceName): { startup: number; steady: number } | undefined {
  const { points, distribution, column } = usage[resource];
  if (points !== "steady" || !distribution) return undefined;
  const { ratio, excess } = SPIKE[resource];
  const { starts } = usage.window.steps;
  const all = usage.window.steps[`${resource}All`];
  const levels: number[] = [];
  for (const i of placesAbove(starts, 0)) {
    const level = Math.max(valueAt(all, i) || 0, valueAt(all, i + 1) || 0);
    // Pods often start because load is high, which is no spike of their own.
    const settled = Math.max(valueAt(column, i) || 0, valueAt(column, i + 1) || 0, valueAt(column, i + 3) || 0);
    levels.push(level > settled * ratio ? level : 0);
  }
  const startup = Distribution.of(levels)?.percentile(75) ?? 0;
  const steady = distribution.percentile(90);
  return startup >= Math.max(steady * ratio, steady + excess) ? { startup, steady } : undefined;
}
