import { Distribution, valueAt } from "../../lib/statistics.ts";
import { describeDuration } from "../../lib/text.ts";
import { describeBytes, describeCores, Mi } from "../../model/quantity.ts";
import type { ResourceName } from "../../model/resources.ts";
import { type Draft, type PodDraft, report } from "../draft.ts";

/** Start-up is a spike when it takes this many times the steady use, and this much more. */
const SPIKE = { cpu: { ratio: 2, excess: 0.1 }, memory: { ratio: 1.5, excess: 64 * Mi } };
const PROBE_PERIOD_SECONDS = 10;
const ASSUMED_STARTUP_SECONDS = 100;

export function reportStartupSpike(draft: Draft, { workload }: PodDraft): void {
  const cpu = spikeOf(draft, "cpu");
  const memory = spikeOf(draft, "memory");
  if (!cpu && !memory) return;
  const figures = [
    cpu && `${describeCores(cpu.startup)} CPU against ${describeCores(cpu.steady)}`,
    memory && `${describeBytes(memory.startup)} against ${describeBytes(memory.steady)}`,
  ];
  // On a full node a container gets only its request, and start-up slows in proportion.
  const slowdown = Math.min(
    10,
    Math.max(3, (cpu?.startup ?? 0) / (draft.cpu.request.value ?? Number.POSITIVE_INFINITY)),
  );
  const seconds = workload.startupSeconds || null;
  const failures = Math.ceil(((seconds ?? ASSUMED_STARTUP_SECONDS) * slowdown) / PROBE_PERIOD_SECONDS);
  const length = seconds ? `takes ${describeDuration(seconds)}` : "ends within 10 minutes (no ready time is exported)";
  report(
    draft,
    "startup-spike",
    "info",
    `Start-up ${length} and uses ${figures.filter(Boolean).join(", and ")} afterwards. Requests leave it out, so it may ` +
      `be slower on a busy node. Add a startupProbe with periodSeconds: ${PROBE_PERIOD_SECONDS} and ` +
      `failureThreshold: ${Math.max(6, failures)}, so that a liveness probe does not kill it.`,
  );
}

function spikeOf({ usage }: Draft, resource: ResourceName): { startup: number; steady: number } | undefined {
  const { points, distribution, column } = usage[resource];
  if (points !== "steady" || !distribution) return undefined;
  const { starts } = usage.window.steps;
  const all = usage.window.steps[`${resource}All`];
  const levels: number[] = [];
  for (let i = 0; i < starts.length; i++) {
    if (!(valueAt(starts, i) > 0)) continue;
    const level = Math.max(valueAt(all, i) || 0, valueAt(all, i + 1) || 0);
    // Pods often start because load is high, which is no spike of their own.
    const settled = Math.max(valueAt(column, i) || 0, valueAt(column, i + 1) || 0, valueAt(column, i + 3) || 0);
    levels.push(level > settled * SPIKE[resource].ratio ? level : 0);
  }
  const startup = Distribution.of(levels)?.percentile(75) ?? 0;
  const steady = distribution.percentile(90);
  const { ratio, excess } = SPIKE[resource];
  return startup >= Math.max(steady * ratio, steady + excess) ? { startup, steady } : undefined;
}
