// Real processes with their real client libraries are scraped under load, and then run again as advised.
import { beforeAll, describe, expect, test } from "vitest";
import { resolveOptions } from "../../src/config/option.ts";
import { createPolicies } from "../../src/config/policies.ts";
import { policyOptions } from "../../src/config/policy-options.ts";
import { ceilTo, HOUR, systemClock } from "../../src/lib/time.ts";
import { describeBytes, Gi, Mi } from "../../src/model/quantity.ts";
import { metricsOf, RUNTIME_TRAITS } from "../../src/model/runtimes.ts";
import { expectHeapReproduced, newEngine, scan } from "../collector/harness.ts";
import { awaitScrapes, monitor } from "./monitoring.ts";
import { buildPrograms, type Program, startProgram } from "./programs.ts";

const LIMIT = 4 * Gi;
const SOFT_LIMIT = { GOMEMLIMIT: "1GiB" };
const SERIAL: Program = { name: "client-java", runtime: "jvm", library: "client", collector: "Serial", liveMi: 200 };
const SIZED: Program[] = [
  { name: "micrometer", runtime: "jvm", library: "micrometer", collector: "G1", liveMi: 100 },
  SERIAL,
  { name: "jmx-exporter", runtime: "jvm", library: "jmx", collector: "Parallel", liveMi: 100 },
  { name: "otel-java", runtime: "jvm", library: "otel", collector: "G1", liveMi: 100 },
  { name: "prom-client", runtime: "nodejs", library: "client", liveMi: 200 },
  { name: "otel-node", runtime: "nodejs", library: "otel", liveMi: 200 },
  { name: "client-golang", runtime: "go", library: "client", liveMi: 100, env: SOFT_LIMIT },
  { name: "full-golang", runtime: "go", library: "client-all", liveMi: 100, env: { ...SOFT_LIMIT, GOGC: "off" } },
];
const OTEL_GO: Program = { name: "otel-go", runtime: "go", library: "otel", liveMi: 20, env: SOFT_LIMIT };
/** What Prometheus makes of OpenTelemetry's names when they are pushed to it, and so what no scrape shows. */
const PUSHED = /^v8js_.*_(bytes|seconds_sum)$/;

const SHORT_HISTORY = {
  window: ["1d"],
  peakHistory: ["1d"],
  minHistory: ["0h"],
  trustedHistory: ["0h"],
  trustedDays: ["1"],
};

let folder: string;
let seen: Awaited<ReturnType<typeof observe>>;

async function observe() {
  const programs = await Promise.all([...SIZED, OTEL_GO].map((program) => startProgram(folder, program, LIMIT)));
  await Promise.all(programs.map(({ ready }) => ready));
  const end = ceilTo(systemClock(), HOUR);
  const prometheus = await monitor(programs);
  await awaitScrapes(prometheus, programs);
  await Promise.all(programs.map((program) => program.work()));
  await awaitScrapes(prometheus, programs);
  const threads = new Map(programs.map(({ name, usage }) => [name, usage().threads]));
  await prometheus.freeze();
  const isWithinOneHour = systemClock() < end;

  // A heap is read by the clock hour, so the scan is of the end of this one.
  const adviseWith = async (flags: object) => {
    const engine = await newEngine();
    const settings = resolveOptions(policyOptions, { flags: { ...SHORT_HISTORY, ...flags } });
    return scan({ ...engine, policies: createPolicies(settings, engine.config) }, { url: prometheus.url, end });
  };
  const [advised, plain] = [await adviseWith({}), await adviseWith({ runtime: ["none"] })];
  const server = { ...prometheus, query: (promql: string) => prometheus.query(promql, end) };
  return { threads, server, advised, plain, isWithinOneHour };
}

beforeAll(async () => {
  folder = await buildPrograms();
  seen = await observe();
  // A run that is split between two clock hours is whole in neither.
  if (!seen.isWithinOneHour) seen = await observe();
}, 1_200_000);

describe("the table of runtimes", () => {
  test.each(["jvm", "nodejs", "go"] as const)("has only names that a library of %s really exports", async (runtime) => {
    for (const metric of metricsOf(runtime).filter((name) => !PUSHED.test(name)))
      expect(await seen.server.query(`count(last_over_time(${metric}[1h]))`), metric).toHaveLength(1);
  });

  test.each(SIZED.filter(({ runtime }) => runtime === "jvm"))("has the share that $name takes", ({ name }) => {
    const share = (seen.advised.item(name).heap?.currentBytes ?? 0) / LIMIT;
    // The serial and parallel collectors leave one survivor space out of the maximum that they report.
    expect(share / (RUNTIME_TRAITS.jvm.defaultShare ?? 0)).toSatisfy((ratio: number) => ratio > 0.85 && ratio < 1.15);
  });

  test("asks for no more threads than each process has", () => {
    for (const { name, runtime } of SIZED)
      expect(seen.threads.get(name), name).toBeGreaterThanOrEqual(RUNTIME_TRAITS[runtime].fewestThreads ?? 1);
  });
});

test("a soft limit is kept even where no series shows the heap", () => {
  const { recommended, heap, holds } = seen.advised.item(OTEL_GO.name);
  expect([recommended?.memoryLimitBytes, heap, holds[0]?.code]).toEqual([LIMIT, undefined, "runtime-heap"]);
});

test.each(SIZED)("$name does the same work with its pair, within a smaller limit", async (program) => {
  const item = seen.advised.item(program.name);
  const { heap } = item;
  if (!heap) throw new Error(`There is no pair: ${JSON.stringify(item.findings)}`);
  expect(heap.runtime).toBe(program.runtime);
  expect(heap.liveBytes).toBeGreaterThan(0.8 * program.liveMi * Mi);
  await expectHeapReproduced(seen.server, heap);
  const limitBytes = heap.recommended.memoryLimitBytes ?? LIMIT;
  expect(limitBytes).toBeLessThanOrEqual(LIMIT / 2);

  const env = { ...program.env, [heap.setting.env.name]: heap.setting.env.value };
  const again = await startProgram(folder, { ...program, env }, limitBytes);
  await again.ready;
  await again.work();
  const { peakBytes } = again.usage();
  const figures = [item.observed.memoryPeakBytes ?? 0, limitBytes, peakBytes].map(describeBytes);
  console.info(
    `${program.name}: peak ${figures[0]}; with ${heap.setting.text} and a limit of ${figures[1]}, ${figures[2]}`,
  );
  expect(peakBytes).toBeLessThan(limitBytes);
});

test("a JVM that is given its peak plus headroom runs out of heap", async () => {
  const { recommended, observed } = seen.plain.item(SERIAL.name);
  const limitBytes = recommended?.memoryLimitBytes ?? LIMIT;
  expect(limitBytes).toBeGreaterThan(1.2 * (observed.memoryPeakBytes ?? LIMIT));
  console.info(`${SERIAL.name}: usage alone gives a limit of ${describeBytes(limitBytes)}`);
  const again = await startProgram(folder, SERIAL, limitBytes);
  await expect(again.ready.then(again.work)).rejects.toThrow("OutOfMemoryError");
});
