// How much of a healthy fleet's saving the holds keep back, by the series that are kept. Arguments: [SEED] [CONTAINERS]
import { serveScenario } from "../src/demo/prometheus-server.ts";
import { groupBy } from "../src/lib/collections.ts";
import { sum } from "../src/lib/statistics.ts";
import { ALLOW_LISTS } from "../test/support/allow-lists.ts";
import { fleet } from "./fleet.ts";
import { emptyStore, printTable, scanItems } from "./product.ts";

const [seed = 1, containers = 400] = process.argv.slice(2).map(Number);
const rows = [];
for (const [name, keep] of Object.entries({ "every series": undefined, ...ALLOW_LISTS })) {
  const install = { scrape: 120, everySeries: true, drop: keep && new RegExp(`^(?!${keep.source})`) };
  const server = await serveScenario({ workloads: fleet(containers, seed), seed, install });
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
