import { HOUR, type TimeRange } from "../../lib/time.ts";
import { ALLOW_LIST_PROBE, GUARD_SERIES } from "../../model/blind-spots.ts";
import type { Labels } from "../../prometheus/types.ts";
import { ENFORCEMENT_METRICS } from "./enforcement.ts";
import type { ListedState } from "./listed-workloads.ts";
import type { KeptSeries, Snapshot } from "./types.ts";

/** What is filtered changes seldom, and counting a metric that every pod has costs a tenth of an hourly run. */
const RECHECK_AFTER = 6 * HOUR;
/** These come and go with finished pods, so one sighting lasts for the window. */
const PASSING: readonly string[] = [...GUARD_SERIES["job-kills"].metrics, ...GUARD_SERIES.evictions.metrics];
const METRICS = [
  ALLOW_LIST_PROBE,
  ...Object.values(GUARD_SERIES).flatMap(({ metrics }) => metrics),
  ...ENFORCEMENT_METRICS,
];

/** By cluster name. It asks about all namespaces, since one may have a series that another has no use for. */
export async function readKeptSeries(
  { state, listings }: ListedState,
  earlier: readonly Snapshot[],
  window: TimeRange,
  fetched: TimeRange,
): Promise<Map<string, KeptSeries>> {
  const everywhere = { namespaces: [] };
  const clusters = new Map<string, KeptSeries>(
    listings.map(({ clusterLabel }) => [state.reader.clusterName(clusterLabel), {}]),
  );
  const known = new Map(
    earlier.toSorted((a, b) => a.at - b.at).map(({ cluster, facts }) => [cluster, facts.keptSeries]),
  );
  const note = (metric: string, rows: readonly Labels[]): void => {
    for (const labels of rows) Object.assign(clusters.get(state.clusterOf(labels)) ?? {}, { [metric]: state.at });
  };

  await Promise.all(
    METRICS.map(async (metric) => {
      const keepSince = (since: number): boolean =>
        [...clusters]
          .map(([cluster, kept]) => {
            const seenAt = kept[metric] ?? known.get(cluster)?.[metric] ?? 0;
            if (seenAt > since) kept[metric] = seenAt;
            return seenAt > since;
          })
          .every(Boolean);
      if (keepSince(state.at - RECHECK_AFTER)) return;
      note(
        metric,
        (await state.within(everywhere)({ file: "series-count", metric })).map(({ labels }) => labels),
      );
      if (!PASSING.includes(metric) || keepSince(window.start)) return;
      const isFirstLook = [...clusters.keys()].some((cluster) => !known.get(cluster));
      note(metric, await state.reader.list([{ metric }], everywhere, isFirstLook ? window : fetched));
    }),
  );
  return clusters;
}
