import type { VNode } from "preact";
import type { Totals } from "../../model/schemas/totals.ts";
import { totalBytes, totalCores } from "../format.ts";

export const CAPACITIES = {
  CPU: { describe: totalCores, Reserved: "currentCpuCores", Recommended: "recommendedCpuCores", Used: "usedCpuCores" },
  Memory: {
    describe: totalBytes,
    Reserved: "currentMemoryBytes",
    Recommended: "recommendedMemoryBytes",
    Used: "usedMemoryBytes",
  },
} as const;

export const CAPACITY_BARS = ["Reserved", "Recommended", "Used"] as const;

export function CapacityBars({ totals }: { totals: Totals }): VNode {
  return (
    <div class="capacity card-body">
      {Object.entries(CAPACITIES).map(([title, capacity]) => {
        const longest = Math.max(...CAPACITY_BARS.map((bar) => totals[capacity[bar]])) || 1;
        return (
          <div key={title}>
            <h3>{title}</h3>
            {CAPACITY_BARS.map((bar) => (
              <div key={bar} class="bar-row">
                <span class="muted">{bar}</span>
                <Bar share={totals[capacity[bar]] / longest} colour={bar.toLowerCase()} />
                <span class="number">{capacity.describe(totals[capacity[bar]])}</span>
              </div>
            ))}
          </div>
        );
      })}
    </div>
  );
}

export function Bar({ share, colour }: { share: number; colour: string }): VNode {
  return (
    <span class="bar">
      <span style={{ width: `${share * 100}%`, background: `var(--${colour})` }} />
    </span>
  );
}
