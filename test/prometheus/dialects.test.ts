// Servers that cannot be run here, as their sources and docs describe them, in front of a real Prometheus.
import { beforeAll, describe, expect, test } from "vitest";
import { seeded } from "../../src/demo/simulator/random.ts";
import { limitRange, quota } from "../../src/demo/simulator/shapes.ts";
import { DAY, HOUR, toIso } from "../../src/lib/time.ts";
import { Gi } from "../../src/model/quantity.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";
import type { Labels } from "../../src/prometheus/types.ts";
import { mixedCluster } from "../collector/mixed-cluster.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";
import { freshStoreArgs } from "../support/stores.ts";
import { cloudEnv, reply, type Spoiler, startAzureIssuer, startFaultyProxy } from "./servers.ts";

const resources = { cpuRequest: 1, cpuLimit: 2, memoryRequest: Gi, memoryLimit: 2 * Gi };
const crashes = [1, 2, 3, 4].map((n) => ({ t: -n * HOUR, reason: "Error", backOff: 600 }));
const workloads = [
  ...mixedCluster(),
  { namespace: "shop", name: "scaled", hpa: { target: 70, min: 1, max: 9 }, containers: [app({ resources })] },
  { namespace: "shop", name: "crashing", containers: [app({ resources, restarts: crashes })] },
  {
    namespace: "shop",
    name: "evicted",
    pods: [{ from: -8 * DAY, until: -DAY, listedUntil: 0, killedFor: "Evicted" }, { from: -DAY }],
    containers: [app({ resources })],
  },
];
const objects = [
  ...limitRange("system", "Container", "memory", { min: Gi / 2, maxLimitRequestRatio: 1.1 }),
  ...quota("shop", "limits.cpu", 8, 7),
];

let real: TestPrometheus;
let clean: Recommendation[];

async function scan(url: string, more: string[] = [], env = {}): Promise<Recommendation[]> {
  const args = ["--prometheus-url", url, "--at", toIso(real.end), "--output", "json", ...(await freshStoreArgs())];
  const { code, stdout, stderr } = await runCli(["scan", ...args, ...more], { env });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout).items;
}

beforeAll(async () => {
  real = await startPrometheus({ workloads, objects, install: { scrape: 120, copies: [{ cluster: "west" }] } });
  clean = await scan(real.url);
  expect(clean).toHaveLength(12);
});

describe("Mimir with a limit on series", () => {
  async function scanWithLimit(limit: number) {
    const warning = `results may be truncated due to querier.max-series-query-limit (requested limit: 0, enforced: ${limit})`;
    let cut = 0;
    const limited: Spoiler = (response, body) => {
      const { data } = JSON.parse(body);
      cut += Number(data.length > limit);
      reply(response, 200, { status: "success", data: data.slice(0, limit), warnings: [warning] });
    };
    const proxy = await startFaultyProxy(real.url, ({ path }) => path.endsWith("/series") && limited);
    const items = await scan(proxy.url);
    const ownersByQuery = proxy.calls.some(({ parameters }) =>
      parameters.get("query")?.startsWith("last_over_time(kube_replicaset_owner"),
    );
    return { items, wasCut: cut > 0, ownersByQuery };
  }

  test("a list under the limit is whole, despite the warning", async () => {
    expect(await scanWithLimit(100_000)).toEqual({ items: clean, wasCut: false, ownersByQuery: false });
  });

  test("a list that reaches it is split by time", async () => {
    expect(await scanWithLimit(50)).toEqual({ items: clean, wasCut: true, ownersByQuery: false });
  });

  test("if one step reaches it too, owners come from queries", async () => {
    expect(await scanWithLimit(5)).toEqual({ items: clean, wasCut: true, ownersByQuery: true });
  });
});

describe("Azure, which does not promise the case of labels", () => {
  const respelling =
    (respell: (text: string) => string): Spoiler =>
    (response, body) => {
      const parsed = JSON.parse(body);
      const change = (labels: Labels): Labels =>
        Object.fromEntries(Object.entries(labels).map(([name, value]) => [respell(name), respell(value)]));
      if (Array.isArray(parsed.data)) parsed.data = parsed.data.map(change);
      else for (const row of parsed.data.result ?? []) if (row.metric) row.metric = change(row.metric);
      reply(response, 200, parsed);
    };

  test("replies in lower case give the same advice, also through a proxy that hides whose they are", async () => {
    const proxy = await startFaultyProxy(real.url, () => respelling((text) => text.toLowerCase()));
    expect(await scan(proxy.url)).toEqual(clean);
  });

  test("a cluster that was stored with capitals keeps its name, and so its history", async () => {
    const server = await startPrometheus({
      workloads: [workloads.at(-1)],
      install: { scrape: 120, copies: [{ cluster: "West" }] },
    });
    let respell = (text: string) => text;
    const proxy = await startFaultyProxy(server.url, () => respelling(respell));
    const store = await freshStoreArgs();
    const before = await scan(proxy.url, [...store, "--at", toIso(server.end)]);
    respell = (text) => text.toLowerCase();
    const args = [...store, "--at", toIso(server.end), "--prometheus-cloud", "azure"];
    expect(before.map(({ cluster }) => cluster)).toEqual(["West"]);
    expect(await scan(proxy.url, args, cloudEnv((await startAzureIssuer()).credentials))).toEqual(before);
  });

  test("replies that spell every name and value differently each time give the same advice", async () => {
    const random = seeded(1);
    const anyCase = respelling((text) => (random() < 0.5 ? text.toLowerCase() : text.toUpperCase()));
    const proxy = await startFaultyProxy(real.url, () => anyCase);
    const { credentials } = await startAzureIssuer();
    expect(await scan(proxy.url, ["--prometheus-cloud", "azure"], cloudEnv(credentials))).toEqual(clean);
  });
});
