// How much of a healthy fleet's saving the holds keep back, by the series that are kept. Arguments: [SEED] [CONTAINERS]
import { serveScenario } from "../src/demo/prometheus-server.ts";
import type { SimulatedContainer, SimulatedResources } from "../src/demo/simulator/scenario.ts";
import { groupBy } from "../src/lib/collections.ts";
import { sum } from "../src/lib/statistics.ts";
import { ALLOW_LISTS } from "../test/support/allow-lists.ts";
import { fleet } from "./fleet.ts";
import { emptyStore, printTable, scanItems } from "./product.ts";

const [seed = 1, containers = 400] = process.argv.slice(2).map(Number);
const rows = [];
const asItIs = (container: SimulatedContainer): SimulatedContainer => container;
// The worst that the hint of a heap can do: no container names its runtime, and each has a JVM's threads.
const threaded = (container: SimulatedContainer): SimulatedContainer => ({ ...container, threads: 40 });
const tied = (container: SimulatedContainer): SimulatedContainer => {
  const resources = container.resources as SimulatedResources;
  return { ...threaded(container), resources: { ...resources, memoryLimit: resources.memoryRequest } };
};
const cases = [
  { name: "every series", keep: undefined, change: asItIs },
  { name: "every series, 40 threads", keep: undefined, change: threaded },
  { name: "every series, 40 threads, memory request = limit", keep: undefined, change: tied },
  ...Object.entries(ALLOW_LISTS).map(([name, keep]) => ({ name, keep, change: asItIs })),
];
for (const { name, keep, change } of cases) {
  const workloads = fleet(containers, seed).map((each) => ({ ...each, containers: each.containers.map(change) }));
  const install = { scrape: 120, everySeries: true, drop: keep && new RegExp(`^(?!${keep.source})`) };
  const server = await serveScenario({ workloads, seed, install });
  const store = await emptyStore("embedded");
  const { items } = await scanItems(server.url, server.end, store);
  await Promise.all([store.remove(), server.stop()]);

  const saved = sum(items, ({ cost }) => cost?.savingsMonthly ?? 0);
  const priced = items.flatMap(({ holds }) => holds).filter(({ monthly }) => monthly);
  const held = sum(priced, ({ monthly }) => monthly ?? 0);
  const causes = [...groupBy(priced, ({ code }) => code)].map(
    ([code, holds]) => `${code} ${sum(holds, ({ monthly }) => monthly ?? 0).toFixed(0)}`,
  );
  rows.push({
    Series: name,
    Saving: Math.round(saved),
    "Held back": Math.round(held),
    "Kept, %": (100 * saved) / (saved + held),
    Causes: causes.join(", "),
  });
}
printTable(rows);
