import { ceilTo, STEP, type TimeRange } from "../../lib/time.ts";
import type { Grid, RangeSeries } from "../../prometheus/types.ts";
import type { PodRow } from "../../store/history/pods.ts";
import type { DirectoryPod } from "../directory.ts";
import type { Run } from "../run.ts";
import { spanOf, type UnitRows } from "./piece.ts";

/** When each pod first and last had a sample. */
export function podSpans(units: readonly UnitRows<RangeSeries>[], grid: Grid): Map<DirectoryPod, TimeRange> {
  const spans = new Map<DirectoryPod, TimeRange>();
  for (const unit of units) {
    for (const [pod, series] of unit.pods) {
      for (const { values } of series) {
        const span = spanOf(values, grid);
        if (!span) continue;
        const { start, end } = spans.get(pod) ?? span;
        spans.set(pod, { start: Math.min(start, span.start), end: Math.max(end, span.end) });
      }
    }
  }
  return spans;
}

export async function podRows(
  run: Run,
  spans: ReadonlyMap<DirectoryPod, TimeRange>,
  isTimed = true,
): Promise<PodRow[]> {
  await run.ids.addWorkloads([...spans.keys()].map((pod) => pod.workload));
  return [...spans].map(([{ workload, namespace, pod, link }, { start, end }]) => ({
    workloadId: run.ids.workloadId(workload),
    namespace,
    pod,
    link,
    firstSeen: start,
    lastSeen: end,
    isTimed,
  }));
}

/** Pods with no sample in `range`. A CronJob's are timed by their schedule, and any other only by that range. */
export async function unsampledPodRows(run: Run, pods: readonly DirectoryPod[], range: TimeRange): Promise<PodRow[]> {
  const [timed, untimed] = [new Map<DirectoryPod, TimeRange>(), new Map<DirectoryPod, TimeRange>()];
  for (const pod of pods) {
    const step = pod.scheduledAt && ceilTo(pod.scheduledAt + 1, STEP);
    if (step) timed.set(pod, { start: step, end: step });
    else untimed.set(pod, range);
  }
  return [...(await podRows(run, timed)), ...(await podRows(run, untimed, false))];
}
