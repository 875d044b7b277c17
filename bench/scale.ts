// Time and memory on large and lopsided clusters, each on a real Prometheus. Arguments: [SHAPE…]
import { serveScenario } from "../src/demo/prometheus-server.ts";
import { seeded } from "../src/demo/simulator/random.ts";
import type { SimulatedWorkload } from "../src/demo/simulator/scenario.ts";
import { every } from "../src/demo/simulator/shapes.ts";
import { DAY, HOUR, WEEK } from "../src/lib/time.ts";
import { fleet, ordinaryContainer } from "./fleet.ts";
import { costOf, emptyStore, printTable, STORES, scan } from "./product.ts";
import { serveOnce } from "./service.ts";

const containers = [ordinaryContainer(seeded(1), "app")];
const shortRuns = every(WEEK / 50_000, -WEEK).map((from) => ({ from, until: from + 400, listedUntil: from + 600 }));

const SHAPES: Record<string, () => SimulatedWorkload[]> = {
  "1000": () => fleet(1000, 1),
  "10000": () => fleet(10_000, 1),
  "10000-in-one-namespace": () => fleet(10_000, 2).map((workload) => ({ ...workload, namespace: "all" })),
  // Half are one-off Jobs, and half are the runs of 25 CronJobs.
  "50000-job-pods": () => [
    ...shortRuns
      .filter((_, i) => i % 2)
      .map((run, i) => ({ namespace: "batch", kind: "Job", name: `task-${i}`, pods: [run], containers })),
    ...Array.from({ length: 25 }, (_, n) => ({
      namespace: "batch",
      kind: "CronJob",
      name: `cron-${n}`,
      pods: shortRuns.filter((_, i) => i % 50 === 2 * n),
      containers,
    })),
  ],
  "daemonset-1000": () => [
    { namespace: "system", kind: "DaemonSet", name: "agent", replicas: 1000, rollouts: [-3 * DAY], containers },
  ],
};

// Slow scrapes and only the metrics that are read keep the largest within one machine. The replies are as large.
const install = { scrape: 120, drop: /start_time|_rss|kube_pod_info|replicaset_created/ };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SHAPES);
for (const name of names) {
  const shape = SHAPES[name];
  if (!shape) throw new Error(`There is no shape ${name}, only ${Object.keys(SHAPES).join(", ")}.`);
  const server = await serveScenario({ workloads: shape(), install });
  const { url, end } = server;
  console.log(`\n${name}: ${server.numSeries} series, ${server.numSamples} samples`);
  const rows: Record<string, string | number>[] = [];
  for (const kind of STORES) {
    const [scanned, served] = [await emptyStore(kind), await emptyStore(kind)];
    const runs = {
      "first scan": () => scan(url, end - HOUR, scanned),
      "hourly scan": () => scan(url, end, scanned),
      "scan with nothing new": () => scan(url, end - HOUR, scanned),
      "first serve": () => serveOnce(url, end - HOUR, served),
      "hourly serve": () => serveOnce(url, end, served),
    };
    for (const [run, work] of Object.entries(runs))
      rows.push({ store: kind, run, ...(await costOf<object>(url, work)) });
    await Promise.all([scanned.remove(), served.remove()]);
  }
  await server.stop();
  printTable(rows);
}
