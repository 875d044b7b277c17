import { getOrAdd } from "../../lib/collections.ts";
import { roundTo } from "../../lib/rounding.ts";
import { sum } from "../../lib/statistics.ts";
import type { NodeFacts } from "../../model/nodes/facts.ts";
import { Gi } from "../../model/quantity.ts";
import type { Pool } from "../../model/schemas/nodes.ts";
import type { WorkloadId } from "../../model/workload.ts";
import type { PhaseCount } from "./count.ts";
import { PHASES, type Phase } from "./demand.ts";
import { MAIN_RESOURCES, type PoolLoad } from "./load.ts";
import type { PodBatch, Size } from "./pack.ts";

const WORKLOADS_NAMED = 5;
/** In nodes' worth. */
const LEAST_NAMED = 0.1;

/** The resource of which the pods take the largest share. */
export function boundOf(load: PoolLoad, batches: readonly PodBatch[]): Pick<Pool, "boundBy" | "boundByOther"> {
  const shares = inNodes(load.totalOf(batches), meanRoomOf(load, "after"));
  const fullestOf = (count: number): number => shares.indexOf(Math.max(...shares.slice(0, count)));
  const fullest = fullestOf(shares.length);
  return {
    boundBy: MAIN_RESOURCES[fullestOf(MAIN_RESOURCES.length)] ?? "cpu",
    boundByOther: fullest < MAIN_RESOURCES.length ? null : (load.resources[fullest] ?? null),
  };
}

export function fitOf(load: PoolLoad, { batches, free }: PhaseCount): Pool["fit"] {
  if (free.length === 0) return null;
  const kept = free.map(({ room }) => ({ size: load.allocatableOf(load.nodes[room] as NodeFacts), count: 1 }));
  const [millicores = 0, bytes = 0] = load.totalOf(kept);
  const daemons = { size: load.daemonSize("after"), count: free.length };
  const [podMillicores = 0, podBytes = 0] = load.totalOf([...batches, daemons]);
  const gibPerCore = (memory: number, cpu: number): number => roundTo(memory / Gi / (cpu / 1000), 1);
  return {
    allocatable: { cpuCores: millicores / 1000, memoryBytes: bytes },
    stranded: { cpuCores: Math.max(0, millicores - podMillicores) / 1000, memoryBytes: Math.max(0, bytes - podBytes) },
    nodeGibPerCore: gibPerCore(bytes, millicores),
    podGibPerCore: podMillicores > 0 && podBytes > 0 ? gibPerCore(podBytes, podMillicores) : null,
  };
}

/**
 * Picks the workload whose advice most lowers the fullest resource, then the next. A cut of CPU on nodes that are full
 * of memory lowers nothing, so it is not picked until CPU is the fullest.
 */
export function mostFreeing(load: PoolLoad, packed: Record<Phase, PhaseCount>): Pool["workloads"] {
  const room = meanRoomOf(load, "now");
  const cuts = new Map<WorkloadId, number[]>();
  const add = (workload: WorkloadId, phase: Phase, size: Size, count: number): void => {
    const cut = getOrAdd(cuts, workload, () => room.map(() => 0));
    for (const [i, share] of inNodes(size, room).entries())
      cut[i] = (cut[i] as number) + (phase === "now" ? 1 : -1) * share * count;
  };
  for (const phase of PHASES) {
    for (const [i, { workload }] of load.groups.entries()) {
      const { size, count } = packed[phase].batches[i] as PodBatch;
      add(workload, phase, size, count);
    }
    for (const { workload, sizes } of load.daemons) add(workload, phase, sizes[phase], packed.after.free.length);
  }

  const picked: Pool["workloads"] = [];
  let needed = inNodes(load.totalOf(packed.now.batches), room);
  while (picked.length < WORKLOADS_NAMED && cuts.size > 0) {
    const options = [...cuts].map(([workload, cut]) => {
      const left = needed.map((nodes, i) => nodes - (cut[i] as number));
      return { workload, left, nodes: Math.max(...needed) - Math.max(...left) };
    });
    const best = options.reduce((a, b) => (b.nodes > a.nodes ? b : a));
    if (best.nodes < LEAST_NAMED) break;
    picked.push({ ...best.workload, nodes: roundTo(best.nodes, 1) });
    cuts.delete(best.workload);
    needed = best.left;
  }
  return picked;
}

function meanRoomOf(load: PoolLoad, phase: Phase): Size {
  const { rooms } = load.hosts(phase);
  return load.resources.map((_, resource) => sum(rooms, (room) => room[resource] ?? 0) / rooms.length);
}

function inNodes(size: Size, room: Size): number[] {
  return size.map((amount, resource) => amount / (room[resource] || 1));
}
