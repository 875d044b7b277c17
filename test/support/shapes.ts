import type { Curve, SimulatedContainer, SimulatedResources } from "../../src/demo/simulator/scenario.ts";
import { flat, phase } from "../../src/demo/simulator/shapes.ts";
import { DAY } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";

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

export const ROOMY: SimulatedResources = { cpuRequest: 3, memoryRequest: 4 * Gi, memoryLimit: 8 * Gi };

export function app(overrides: Partial<SimulatedContainer> = {}): SimulatedContainer {
  return { name: "app", cpu: flat(0.2), memory: flat(300 * Mi), resources: ROOMY, ...overrides };
}
