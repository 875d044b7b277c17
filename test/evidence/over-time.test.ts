import { expect, test } from "vitest";
import { every, flat } from "../../src/demo/simulator/shapes.ts";
import { DAY, HOUR } from "../../src/lib/time.ts";
import { advise } from "../../src/pipeline/advise.ts";
import { newEngine, scan } from "../collector/harness.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { ROOMY } from "../support/shapes.ts";
import { type Case, END, expectCase, PICTURE, scenarioOf } from "./cases.ts";

test("a workload that scales to zero by the clock gets the same advice on every day of the week", async () => {
  const workdays = every(DAY, -24 * DAY - HOUR).filter((t) => new Date((END + t) * 1000).getUTCDay() % 6 !== 0);
  const office: Case = {
    pods: workdays.map((from) => ({ from, until: from + 9 * HOUR })),
    hpa: { name: "keda-hpa-web", target: 60, min: 1, max: 4 },
    app: { cpu: flat(0.3) },
  };
  const server = await startPrometheus(scenarioOf({ office, always: { name: "other" } }, {}, 24));
  const engine = await newEngine();
  const advice = [];
  for (const t of every(DAY, -7 * DAY + 6 * HOUR)) {
    const { recommended, holds, findings } = (await scan(engine, server, { at: END + t })).item("web");
    advice.push({ recommended, holds, findings: findings.map(({ code }) => code) });
  }
  expect(advice[0]).toMatchObject({ holds: [], findings: ["hpa-bound"] });
  expect(advice).toEqual(advice.map(() => advice[0]));
});

test("a start is measured anew when a pod takes the name of one that was measured", async () => {
  const expected = PICTURE["slower-start-under-the-same-name"] as Case;
  const server = await startPrometheus(scenarioOf({ shop: expected }, {}, 10));
  const engine = await newEngine();
  expect((await scan(engine, server, { at: END - 2 * DAY })).item("web").recommended?.cpuLimitCores).toBeLessThan(0.5);
  expectCase((await scan(engine, server)).items, "shop", expected);
});

test.each([
  ["zero where none happened", /^$/, 0],
  ["unknown where they are filtered out", /status_reason|ready_time/, null],
])("the evictions after a cut are %s", async (_, drop, evictions) => {
  const cut: Case = {
    rollouts: [-3 * DAY],
    app: { resources: (revision) => ({ ...ROOMY, memoryRequest: revision ? 2 ** 30 : 2 ** 32 }) },
  };
  const engine = await newEngine();
  const { collection } = await scan(engine, await startPrometheus(scenarioOf({ cut }, { drop })), { thorough: true });
  const outcomes = [];
  for await (const batch of advise(engine, collection, { now: END }))
    outcomes.push(...batch.flatMap((unit) => unit.outcomes.current));
  expect(outcomes).toMatchObject([{ before: { evictions }, after: { evictions } }]);
});
