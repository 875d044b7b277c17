// Building blocks for scenarios.

import { DAY } from "../../lib/time.ts";
import { Gi, Mi } from "../../model/quantity.ts";
import type { Curve, SimulatedContainer, SimulatedResources, StateSeries } from "./scenario.ts";

/** How far `t` is through its period, from 0 up to 1. */
export function phase(t: number, period: number): number {
  return (((t % period) + period) % period) / period;
}

export function flat(value: number, noise = 0.02): Curve {
  return (at) => value * (1 + noise * (2 * at.random() - 1));
}

/** `high` for the first `share` of every day, else `low`. With the default share, p90 is `high`. */
export function daily(low: number, high: number, share = 0.25): Curve {
  return (at) => (phase(at.t, DAY) < share ? high : low);
}

/** `curve`, except for one sample of `value` at the first scrape after `t`. Good for one simulation only. */
export function once(t: number, value: number, curve: Curve): Curve {
  let done = false;
  return (at) => {
    if (done || at.t < t) return curve(at);
    done = true;
    return value;
  };
}

export function every(period: number, from: number, until = 0): number[] {
  return Array.from({ length: Math.ceil((until - from) / period) }, (_, index) => from + index * period);
}

export const ROOMY: SimulatedResources = { cpuRequest: 3, memoryRequest: 4 * Gi, memoryLimit: 8 * Gi };

export function app(overrides: Partial<SimulatedContainer> = {}): SimulatedContainer {
  return { name: "app", cpu: flat(0.2), memory: flat(300 * Mi), resources: ROOMY, ...overrides };
}

export function limitRange(
  namespace: string,
  type: string,
  resource: string,
  constraints: Record<string, number>,
): StateSeries[] {
  return Object.entries(constraints).map(([constraint, value]) => [
    "kube_limitrange",
    { namespace, limitrange: "defaults", type, resource, constraint },
    value,
  ]);
}

export function quota(namespace: string, resource: string, hard: number, used: number): StateSeries[] {
  return Object.entries({ hard, used }).map(([type, value]) => [
    "kube_resourcequota",
    { namespace, resourcequota: "quota", resource, type },
    value,
  ]);
}
