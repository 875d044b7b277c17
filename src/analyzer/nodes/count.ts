import { distinct } from "../../lib/collections.ts";
import { roundTo } from "../../lib/rounding.ts";
import { sum } from "../../lib/statistics.ts";
import { STEP, toIso } from "../../lib/time.ts";
import type { NodeCounts } from "../../model/schemas/nodes.ts";
import { PHASES, type Phase } from "./demand.ts";
import type { LoadMoment, PoolLoad } from "./load.ts";
import { fitsIn, lowerBound, type PackedNode, pack, type Size } from "./pack.ts";
import { packForUsage, RARE_SHARE, type ReplayedBatch, shortShares } from "./replay.ts";

/** One pool, packed with one set of requests. */
export interface PhaseCount {
  counts: NodeCounts;
  /** The pods of the busy hour, which `free` and `apart` place. */
  batches: ReplayedBatch[];
  free: PackedNode[];
  apart: PackedNode[];
  /** As `counts.average`, with replicas kept apart. Few pools need it. */
  averageApart(): number;
}

/** Packs today's requests and the advised ones in the same way. `end` is the window's. */
export function countNodes(load: PoolLoad, end: number): Record<Phase, PhaseCount> {
  const moments = distinct<LoadMoment>([...PHASES.flatMap((phase) => load.busiestSteps(phase)), "listed"]);
  const [now, after] = [countPhase(load, "now", moments, end), countPhase(load, "after", moments, end)];
  return { now, after: onlyShrinks(load, moments) ? noWorseThan(now, after) : after };
}

function countPhase(load: PoolLoad, phase: Phase, moments: readonly LoadMoment[], end: number): PhaseCount {
  const hosts = load.hosts(phase);
  const tried = moments.map((moment) => {
    const batches = load.batchesAt(moment, phase);
    return { moment, batches, nodes: pack(batches, hosts.rooms), pods: sum(batches, ({ count }) => count) };
  });
  const {
    moment,
    batches,
    pods,
    nodes: byRequests,
  } = tried.reduce((busiest, other) =>
    (other.nodes.length - busiest.nodes.length || other.pods - busiest.pods) > 0 ? other : busiest,
  );
  const checked = (some: readonly ReplayedBatch[]): PackedNode[] => packForUsage(some, hosts, load.steps);
  const shortShare = Math.max(0, ...shortShares(byRequests, batches, hosts, load.steps));
  const free = shortShare > RARE_SHARE ? packForUsage(batches, hosts, load.steps, byRequests) : byRequests;
  const apart = longer(free, checked(load.keptApart(batches)));

  const mean = load.batchesAt("average", phase);
  const isSteady = mean.every(({ count }, i) => count === batches[i]?.count);
  const average = isSteady ? free.length : Math.min(free.length, checked(mean).length);
  const averageApart = (): number =>
    isSteady ? apart.length : Math.max(average, Math.min(apart.length, checked(load.keptApart(mean)).length));
  const counts = {
    busyAt: toIso(typeof moment === "number" ? end - (load.steps - 1 - moment) * STEP : end),
    pods,
    lowerBound: lowerBound(batches, hosts.rooms),
    byRequests: byRequests.length,
    memoryShortShare: roundTo(shortShare, 4),
    free: free.length,
    apart: apart.length,
    average,
  };
  return { counts, batches, free, apart, averageApart };
}

function longer(a: PackedNode[], b: PackedNode[]): PackedNode[] {
  return b.length > a.length ? b : a;
}

function onlyShrinks(load: PoolLoad, moments: readonly LoadMoment[]): boolean {
  if (!fitsIn(load.daemonSize("after"), load.daemonSize("now"))) return false;
  return moments.every((moment) => {
    const now = load.batchesAt(moment, "now");
    return load
      .batchesAt(moment, "after")
      .every(({ size, count }, i) => count <= (now[i]?.count ?? 0) && fitsIn(size, now[i]?.size as Size));
  });
}

/** Smaller pods can by chance pack worse. They still fit where the larger ones did, so a cut never adds a node. */
function noWorseThan(now: PhaseCount, after: PhaseCount): PhaseCount {
  const least = (field: "byRequests" | "free" | "apart" | "average"): number =>
    Math.min(now.counts[field], after.counts[field]);
  const shorter = (field: "free" | "apart"): PackedNode[] =>
    now[field].length < after[field].length ? now[field] : after[field];
  return {
    ...after,
    counts: {
      ...after.counts,
      byRequests: least("byRequests"),
      free: least("free"),
      apart: least("apart"),
      average: least("average"),
    },
    free: shorter("free"),
    apart: shorter("apart"),
  };
}
