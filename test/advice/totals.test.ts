import fc from "fast-check";
import { expect, test } from "vitest";
import { Gi } from "../../src/model/quantity.ts";
import { totalsOf } from "../../src/model/totals.ts";
import { pod, requests } from "../api/fleet.ts";

const CORE_MONTH = 0.0295 * 730;
const cores = (container, from, to, more = {}) => ({
  container,
  current: requests(from),
  recommended: requests(to),
  ...more,
});

test("savings and increases are kept apart, over the mean replicas", () => {
  const totals = totalsOf(pod(cores("app", 2, 0.5), cores("proxy", 0.1, 0.6)));
  expect(totals).toMatchObject({ containers: 2, resize: 2, currentCpuCores: 4.2, currentMemoryBytes: 4 * Gi });
  expect(totals.savingsMonthly).toBeCloseTo(3 * CORE_MONTH);
  expect(totals.increasesMonthly).toBeCloseTo(CORE_MONTH);
});

test("withheld and snoozed advice changes nothing", () => {
  const findings = [{ code: "oom-killed", severity: "critical", message: "" }];
  const withheld = cores("new", 1, 0, { status: "withheld", recommended: null });
  const risky = cores("app", 2, 1, { findings });
  expect(totalsOf(pod(withheld, risky)).atRisk).toBe(1);
  const totals = totalsOf(pod(withheld, { ...risky, snooze: {} }));
  expect(totals.snoozedMonthly).toBeCloseTo(2 * CORE_MONTH);
  expect(totals).toMatchObject({
    withheld: 1,
    snoozed: 1,
    resize: 0,
    atRisk: 0,
    savingsMonthly: 0,
    recommendedCpuCores: 6,
  });
});

test("a cut that stays under a larger init container saves nothing", () => {
  const totals = totalsOf(
    pod(cores("app", 1, 0.3), cores("migrate", 2, 2, { containerType: "init", meanReplicas: 0.001 })),
  );
  expect(totals.currentCpuCores).toBeCloseTo(4);
  expect(totals.recommendedCpuCores).toBeCloseTo(4);
  expect(totals.savingsMonthly).toBeCloseTo(0);
  expect(totals.increasesMonthly).toBeCloseTo(0);
});

test("a pod reserves what the scheduler reserves for it", () => {
  const size = fc.integer({ min: 0, max: 40 }).map((tenths) => tenths / 10);
  const container = fc.tuple(fc.constantFrom("container", "sidecar", "init"), size, size);
  fc.assert(
    fc.property(fc.array(container, { minLength: 1, maxLength: 6 }), (specs) => {
      const totals = totalsOf(
        pod(...specs.map(([containerType, from, to], i) => cores(`c${i}`, from, to, { containerType }))),
      );
      const sizes = (type) => specs.filter(([given]) => given === type).map(([, from]) => from);
      const sum = (type) => sizes(type).reduce((a, b) => a + b, 0);
      expect(totals.currentCpuCores).toBeCloseTo(2 * (sum("sidecar") + Math.max(sum("container"), ...sizes("init"))));
      expect(totals.savingsMonthly - totals.increasesMonthly).toBeCloseTo(
        totals.currentMonthly - totals.recommendedMonthly,
      );
    }),
    { seed: 1 },
  );
});
