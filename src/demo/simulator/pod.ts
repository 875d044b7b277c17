import { sum } from "../../lib/statistics.ts";
import type { Random } from "./random.ts";
import type { SimulatedContainer, SimulatedPod, SimulatedResources } from "./scenario.ts";
import type { Scraper } from "./scraper.ts";

export interface Simulation {
  scraper: Scraper;
  random: Random;
}

/** A pod with every default filled in. */
export interface TimedPod extends SimulatedPod {
  until: number;
  revision: number;
  replica: number;
}

/** A pod that has a name and a node. */
export interface ScheduledPod extends TimedPod {
  listedUntil: number;

  labels: { cluster?: string; namespace: string; pod: string };
  uid: string;
  node: string;
  nodeIndex: number;
  containers: SimulatedContainer[];
}

export function resourcesOf(container: SimulatedContainer, pod: TimedPod): SimulatedResources {
  const { resources = {} } = container;
  return typeof resources === "function" ? resources(pod.revision) : resources;
}

export function imageOf(container: SimulatedContainer, pod: TimedPod): string {
  return `example.test/${container.image ?? container.name}:1.${pod.revision}`;
}

/** The containers that run together, or an init container if that is more. */
export function podTotal(pod: ScheduledPod, field: keyof SimulatedResources): number {
  const amountOf = (container: SimulatedContainer): number => resourcesOf(container, pod)[field] ?? 0;
  const together = sum(pod.containers, (container) => (container.type === "init" ? 0 : amountOf(container)));
  return Math.max(together, ...pod.containers.map(amountOf));
}
