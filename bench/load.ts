// What a scan and a run of the service cost Prometheus, beside queries in KRR's way. Arguments: [SEED] [CONTAINERS]
import { serveScenario } from "../src/demo/prometheus-server.ts";
import { HOUR } from "../src/lib/time.ts";
import { fleet } from "./fleet.ts";
import { type Cost, costOf, emptyStore, printTable, STORES, scan } from "./product.ts";
import { floor, perContainerBaseline } from "./references.ts";
import { serveOnce } from "./service.ts";

const [seed = 1, containers = 400] = process.argv.slice(2).map(Number);
const workloads = fleet(containers, seed);
const server = await serveScenario({ workloads, seed, install: { everySeries: true, zeroReasons: true } });
const { url, end } = server;
console.log(`Seed ${seed}: ${containers} containers, ${server.numSeries} series, ${server.numSamples} samples`);

await floor(server);
const baseline = await costOf(url, () => perContainerBaseline(server, workloads));
const costs: [string, Cost][] = [
  ["floor", await costOf(url, () => floor(server))],
  ["per-container baseline", baseline],
];
for (const kind of STORES) {
  for (const [name, run] of Object.entries({ scan, serve: serveOnce })) {
    const store = await emptyStore(kind);
    costs.push([`first ${name}, ${kind}`, await costOf<object>(url, () => run(url, end - HOUR, store))]);
    costs.push([`hourly ${name}, ${kind}`, await costOf<object>(url, () => run(url, end, store))]);
    await store.remove();
  }
}
await server.stop();

printTable(
  costs.map(([name, { wallSeconds, prometheusCpuSeconds, requests }]) => ({
    Run: name,
    "Wall, s": wallSeconds,
    "Prometheus CPU, s": prometheusCpuSeconds,
    Requests: requests,
    "Times faster": baseline.wallSeconds / wallSeconds,
    "Times lighter": baseline.prometheusCpuSeconds / prometheusCpuSeconds,
  })),
);
