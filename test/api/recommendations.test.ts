import { execFileSync } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import { SORTS } from "../../src/api/catalog/order.ts";
import { findProgram } from "../../src/demo/programs/program.ts";
import { DAY, HOUR, toIso } from "../../src/lib/time.ts";
import { totalsOf } from "../../src/model/totals.ts";
import { getJson } from "../service/harness.ts";
import { END, fleet, pod, publishItems, requests } from "./fleet.ts";
import { serveItems } from "./published.ts";

const LIST = "/api/v1/recommendations";
const ODD = 'eu/west "1"\\\n<b>';
const ITEMS = [
  ...fleet(120),
  ...pod({ cluster: ODD, kind: "CronJob", name: "Nightly", team: "=cmd()", recommended: requests(3) }),
  ...pod({}),
];
const nameOf = (item) => `${item.name}/${item.container}`;

async function pages(get, query, cursor?: string) {
  const items = [];
  do {
    const page = await get(`${LIST}?${query}${cursor ? `&cursor=${cursor}` : ""}`);
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

describe("published advice", () => {
  let service: Awaited<ReturnType<typeof serveItems>>;
  beforeAll(async () => {
    service = await serveItems(ITEMS);
  });
  const csv = async (path) =>
    (await (await fetch(service.url + path, { headers: { accept: "text/csv" } })).text()).trim().split("\n");

  test("the list pages by a hundred, and serves items as they were published", async () => {
    const page = await service.get(LIST);
    expect(page).toMatchObject({ total: 122, window: { start: "2026-02-23T12:00:00Z", end: "2026-03-02T12:00:00Z" } });
    expect(page.items).toHaveLength(100);
    expect(page.items[1]).toEqual({ ...ITEMS.at(-1), snooze: null });
  });

  test("queries=false leaves out the PromQL and nothing else", async () => {
    const { items, ...rest } = await service.get(LIST);
    expect(await service.get(`${LIST}?queries=false`)).toEqual({
      ...rest,
      items: items.map(({ queries, limitBasis: { query, ...limitBasis }, ...item }) => ({ ...item, limitBasis })),
    });
  });

  test.each([
    ["namespace=space-1", 50],
    ["namespace=space-1&namespace=shop", 52],
    ["namespace=space-1&status=keep", 25],
    ["namespace=nowhere", 0],
    ["team=", 1],
    ["team=team-2&container=app", 10],
    ["kind=CronJob", 1],
    ["name=service-7", 2],
    ["finding=oom-killed", 6],
    ["severity=critical&namespace=space-0", 3],
    ["atRisk=false", 116],
    ["snoozed=true", 0],
    ["q=nIGHTly", 1],
    ["q=space-0/service-2+proxy", 6],
    ["q=.*", 0],
    [`cluster=${encodeURIComponent(ODD)}`, 1],
  ])("%s matches %i", async (query, total) => {
    expect((await service.get(`${LIST}?${query}`)).total).toBe(total);
  });

  test.each(SORTS)("pages by %s hold each item once, in both directions", async (sort) => {
    for (const order of ["asc", "desc"]) {
      const whole = await pages(service.get, `sort=${sort}&order=${order}&limit=1000`);
      expect(whole).toHaveLength(122);
      expect((await pages(service.get, `sort=${sort}&order=${order}&limit=17`)).map(nameOf)).toEqual(whole.map(nameOf));
    }
  });

  test("the largest saving and the worst risk come first", async () => {
    const savings = (await pages(service.get, "sort=saving")).map(
      ({ cost }) => cost.currentMonthly - cost.recommendedMonthly,
    );
    expect(savings).toEqual(savings.toSorted((a, b) => b - a));
    expect(savings.at(-1)).toBeLessThan(0);
    expect((await service.get(`${LIST}?sort=risk&limit=7`)).items.map(({ findings }) => findings.length)).toEqual([
      1, 1, 1, 1, 1, 1, 0,
    ]);
  });

  test("a workload is found under any cluster name", async () => {
    const { items } = await service.get(`${LIST}/${encodeURIComponent(ODD)}/shop/CronJob/Nightly`);
    expect(items.map(nameOf)).toEqual(["Nightly/app"]);
  });

  test("CSV holds every match, and no formula", async () => {
    const lines = await csv(LIST);
    expect(lines).toHaveLength(123);
    expect(lines[1]).toContain(`"'=cmd()"`);
    expect(await csv(`${LIST}?limit=3`)).toHaveLength(4);
    expect((await csv("/api/v1/summary?groupBy=kind&days=7")).map((line) => line.split(",", 3).join())).toEqual([
      "kind,day,containers",
      "Deployment,2026-03-02,121",
      "CronJob,2026-03-02,1",
    ]);
  });

  test("the summary's groups, totals and trend agree with the items", async () => {
    const summary = await service.get("/api/v1/summary?groupBy=team&days=30");
    expect(summary.findings).toEqual({ "oom-killed": 6 });
    expect(summary.groups.map(({ key }) => key)).toEqual(expect.arrayContaining([null, "team-0", "=cmd()"]));
    for (const { key, totals, trend } of [{ key: undefined, ...summary }, ...summary.groups]) {
      const expected = totalsOf(ITEMS.filter(({ team }) => key === undefined || team === key));
      for (const [field, value] of Object.entries(expected)) {
        expect(totals[field]).toBeCloseTo(value);
        expect(trend[0][field]).toBeCloseTo(value);
      }
    }
  });

  test("the metrics hold totals by namespace and, on request, each container", async () => {
    const text = async (path) => (await fetch(service.url + path)).text();
    expect(await text("/metrics")).not.toContain("rightsizer_container_");
    const metrics = await text("/metrics?containers=true");
    expect(metrics).toContain('rightsizer_cpu_cores{cluster="default",namespace="shop",basis="recommended"} 0.6\n');
    expect(metrics).toContain(
      'rightsizer_findings{cluster="default",namespace="space-0",code="oom-killed",severity="critical"} 3\n',
    );
    expect(metrics).toContain('name="web",container="app",basis="current"} 1\n');
    expect(metrics).toContain('rightsizer_advice_age_seconds{source="main"} 600\n');
    const promtool = findProgram("promtool");
    const ours = metrics.replace(/^(# \w+ )?(nodejs|process)_.*\n/gm, "");
    if (promtool) execFileSync(promtool, ["check", "metrics"], { input: ours });
  });
});

test("paging stays on one generation through a collection, on any replica", async () => {
  const service = await serveItems(fleet(60));
  const whole = await pages(service.get, "sort=saving");
  const first = await service.get(`${LIST}?sort=saving&limit=10`);
  await publishItems(service.db, fleet(50, 2), { end: END + HOUR });
  await expect.poll(async () => (await service.get(LIST)).total, { timeout: 30_000 }).toBe(50);
  for (const { get } of [service, await service.startReplica()]) {
    expect([...first.items, ...(await pages(get, "sort=saving&limit=10", first.nextCursor))]).toEqual(whole);
  }

  // Once that generation is gone, the cursor goes on from the same place in the current one.
  await publishItems(service.db, fleet(60), { end: END + DAY });
  await service.runDue();
  expect(await pages(service.get, "sort=saving&limit=10", first.nextCursor)).toEqual(whole.slice(10));
});

test("several slices of items from two sources stay in order and add up through a snooze and a publish", async () => {
  const elsewhere = (seed) => fleet(2200, seed).map((item) => ({ ...item, cluster: "élan", team: "TEAM-1" }));
  const service = await serveItems(fleet(2200));
  await publishItems(service.db, elsewhere(2), { key: "other" });
  await service.runDue();
  await getJson(`${service.url}${LIST}/default/space-3/Deployment/service-80/snoozes`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ reason: "Später,\nnot now", until: toIso(END + DAY) }),
  });
  await publishItems(service.db, elsewhere(3), { key: "other" });
  await service.runDue();

  const items = await pages(service.get, "limit=1000&queries=false");
  const keys = items.map(({ namespace, name, cluster, container }) => [namespace, name, cluster, container].join("\0"));
  expect(keys).toEqual([...new Set(keys)].sort());
  expect(totalsOf(items)).toMatchObject({ containers: 4400, snoozed: 2 });
  const { totals, groups } = await service.get("/api/v1/summary?groupBy=team");
  expect(totals).toEqual(totalsOf(items));
  expect(groups[0]).toEqual({ key: "TEAM-1", totals: totalsOf(items.filter(({ team }) => /^team-1$/i.test(team))) });
  const csv = await fetch(service.url + LIST, { headers: { accept: "text/csv" } });
  expect((await csv.text()).match(/^(default|élan),/gm)).toHaveLength(4400);

  // A CSV that long is sent as it is made, and still has an ETag.
  const headers = { accept: "text/csv", "if-none-match": csv.headers.get("etag") as string };
  const statusOf = async (query = "") => {
    const reply = await fetch(service.url + LIST + query, { headers });
    await reply.text();
    return reply.status;
  };
  expect([await statusOf(), await statusOf("?sort=saving")]).toEqual([304, 200]);
  await publishItems(service.db, elsewhere(4), { key: "other" });
  await service.runDue();
  expect(await statusOf()).toBe(200);
});

test("an ETag holds until the reply changes", async () => {
  const service = await serveItems(pod({}));
  const etag = (await fetch(service.url + LIST)).headers.get("etag") as string;
  const again = (headers = {}) => fetch(service.url + LIST, { headers: { "if-none-match": `W/${etag}`, ...headers } });
  expect((await again()).status).toBe(304);
  expect((await again({ accept: "text/csv" })).status).toBe(200);
  await publishItems(service.db, pod({ replicas: 3 }));
  await service.runDue();
  expect((await again()).status).toBe(200);
});
