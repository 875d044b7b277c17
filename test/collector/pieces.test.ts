import { beforeAll, describe, expect, test } from "vitest";
import { seeded } from "../../src/demo/simulator/random.ts";
import { DAY, floorTo, HOUR, STEP } from "../../src/lib/time.ts";
import { collectAgain, lastCollection } from "../../src/pipeline/engine.ts";
import { openSource } from "../../src/prometheus/source.ts";
import { type Grid, type Prometheus, PrometheusError } from "../../src/prometheus/types.ts";
import { pruneHistory } from "../../src/store/prune.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { STORE_KINDS } from "../support/stores.ts";
import { newEngine, scan } from "./harness.ts";
import { mixedCluster } from "./mixed-cluster.ts";

let server: TestPrometheus;
let atOnce: Awaited<ReturnType<typeof scan>>;

beforeAll(async () => {
  server = await startPrometheus({ workloads: mixedCluster(), install: { scrape: 60 } });
  atOnce = await scan(await newEngine(), server);
});

function expectSameAsAtOnce(result: typeof atOnce) {
  expect(result.stored).toEqual(atOnce.stored);
  expect(result.items).toEqual(atOnce.items);
}

/** A server that lacks the cAdvisor samples for which `hidden` holds. */
const without = (hidden: (time: number) => boolean) => (real: Prometheus) => ({
  async queryRange(promql: string, grid: Grid) {
    const series = await real.queryRange(promql, grid);
    if (!promql.includes("(container_")) return series;
    for (const { values } of series)
      values.set(values.map((v, i) => (hidden(grid.start + (i + 1) * grid.step) ? Number.NaN : v)));
    return series.filter(({ values }) => values.some((value) => !Number.isNaN(value)));
  },
});

describe.each(STORE_KINDS)("on %s", (kind) => {
  test("a window collected in pieces, in any order, equals one collected at once", async () => {
    const engine = await newEngine({}, kind);
    const random = seeded(kind.length);
    for (let run = 0; run < 5; run++) await scan(engine, server, { at: server.end - random() * 3 * DAY });
    expectSameAsAtOnce(await scan(engine, server));
  });

  test("two scans at once make one source and the same advice", async () => {
    const engine = await newEngine({}, kind);
    const [first, second] = await Promise.all([scan(engine, server), scan(engine, server)]);
    expect(first.collection.sourceId).toBe(second.collection.sourceId);
    expectSameAsAtOnce(first);
    expectSameAsAtOnce(second);
  });
});

test("a later run asks only for what is new, and the two steps before it", async () => {
  const engine = await newEngine();
  await scan(engine, server, { at: server.end - HOUR });
  const grids: Grid[] = [];
  const faults = (real: Prometheus) => ({
    queryRange(promql: string, grid: Grid) {
      if (promql.startsWith("rate(")) grids.push(grid);
      return real.queryRange(promql, grid);
    },
  });
  expectSameAsAtOnce(await scan(engine, server, { faults }));
  // Two steps are fetched again, and two more tell whether those are steady.
  expect(grids[0]?.start).toBe(server.end - HOUR - 4 * STEP);
});

test.each([1, 3, 14])("shards of %i pods change nothing", async (podsPerShard) => {
  expectSameAsAtOnce(await scan(await newEngine(), server, { podsPerShard }));
});

test.each([2 * STEP, 2 * HOUR])("samples that arrive %i seconds late are picked up", async (delay) => {
  const engine = await newEngine();
  // Just after midnight, so that the longer delay spans two days' pieces.
  const at = floorTo(server.end - 2 * HOUR, DAY) + HOUR;
  await scan(engine, server, { at, faults: without((time) => time > at - delay) });
  expectSameAsAtOnce(await scan(engine, server));
});

test("history outlives the server's retention", async () => {
  const engine = await newEngine();
  await scan(engine, server, { at: server.end - DAY });
  const faults = without((time) => time < server.end - 2 * DAY);
  const later = await scan(engine, server, { faults });
  expectSameAsAtOnce(later);
});

test("owners come from a query where the series API is missing", async () => {
  const series = () => Promise.reject(new PrometheusError("unsupported", "404"));
  expectSameAsAtOnce(await scan(await newEngine(), server, { faults: () => ({ series }) }));
});

test("owners come from a query where the series API is clipped to twelve hours", async () => {
  const faults = (real: Prometheus): Partial<Prometheus> => ({
    series: (selectors, { start, end }) => real.series(selectors, { start: Math.max(start, end - 12 * HOUR), end }),
  });
  expectSameAsAtOnce(await scan(await newEngine(), server, { faults }));
});

test("a server that limits the series of a query is asked by namespace, then by name", async () => {
  const limited = async <Row>(rows: Promise<Row[]>) => {
    if ((await rows).length > 12) throw new PrometheusError("too-large", "too many series");
    return rows;
  };
  const faults = (real: Prometheus): Partial<Prometheus> => ({
    query: (promql, at) => limited(real.query(promql, at)),
    queryRange: (promql, grid) => limited(real.queryRange(promql, grid)),
    series: (selectors, range) => limited(real.series(selectors, range)),
  });
  expectSameAsAtOnce(await scan(await newEngine(), server, { faults }));
});

test("collecting a workload again mends a hole that the ledger calls covered", async () => {
  const engine = await newEngine();
  const holed = await scan(engine, server, {
    faults: without((time) => Math.abs(time - server.end + 3 * DAY) < 6 * HOUR),
  });
  expect(holed.stored).not.toEqual(atOnce.stored);
  await collectAgain(engine, openSource({ prometheusUrl: server.url }), holed.collection, holed.items);
  expectSameAsAtOnce(await scan(engine, server));
});

test("what was pruned is no longer called covered", async () => {
  const engine = await newEngine();
  await scan(engine, server);
  await pruneHistory(engine.db, server.end + 32 * DAY);
  const days = await engine.db.selectFrom("chunks").select("day").distinct().execute();
  expect(Math.min(...days.map(({ day }) => day))).toBe(Math.floor(server.end / DAY) - 3);
  expectSameAsAtOnce(await scan(engine, server));

  await pruneHistory(engine.db, server.end + 401 * DAY);
  expect(await engine.db.selectFrom("workloads").selectAll().execute()).toEqual([]);
});

test("a scan of the past does not disturb what serve collected last", async () => {
  const engine = await newEngine();
  const source = openSource({ prometheusUrl: server.url });
  expect(await lastCollection(engine, source)).toBeUndefined();
  const served = await scan(engine, server, { thorough: true });
  await scan(engine, server, { at: server.end - 3 * DAY });
  expect(await lastCollection(engine, source)).toMatchObject({ window: served.collection.window, stateAt: server.end });
  expect((await lastCollection(engine, source))?.snapshots).toEqual(
    expect.arrayContaining(served.collection.snapshots),
  );
});
