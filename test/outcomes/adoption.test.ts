import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DAY, fromIso } from "../../src/lib/time.ts";
import { describeHeapWayBack, withCutsUndone } from "../../src/model/outcome.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import { cutFields, type Resources } from "../../src/model/resources.ts";
import { fromValuesInForce, judgeAdoption } from "../../src/pipeline/outcomes/adoption.ts";
import { findTrouble } from "../../src/pipeline/outcomes/trouble.ts";
import { ADVISED, HEAP, outcome, ROOMY } from "../reports/fixtures.ts";

const advice = (day: number, recommended: Resources | null, current = ROOMY) => ({
  ...{ unitId: 1, generation: day, at: day * DAY, status: "resize" as const, findings: [] },
  ...{ current, recommended },
});
const adoptionOf = (to: Resources, history = [advice(99, ADVISED)]) =>
  judgeAdoption({ at: 100 * DAY, from: ROOMY, to }, history).adoption;

describe("adoption", () => {
  it.each([
    ["the advised values", ADVISED, "followed"],
    ["rounded values", { ...ADVISED, memoryRequestBytes: 500 * Mi }, "followed"],
    ["the CPU request alone", { ...ROOMY, cpuRequestCores: 0.3 }, "partly"],
    ["half the way", { ...ROOMY, memoryLimitBytes: 1.5 * Gi }, "partly"],
    ["a far deeper cut", { ...ROOMY, cpuRequestCores: 0.1 }, "unrelated"],
    ["a rise", { ...ROOMY, cpuRequestCores: 2 }, "unrelated"],
    ["a limit that was not advised", { ...ROOMY, cpuLimitCores: 2 }, "unrelated"],
  ])("takes %s as %s", (_name, to, expected) => {
    expect(adoptionOf(to)).toBe(expected);
  });

  it("credits the pair only where it fits the change better than the plain advice", () => {
    const judged = (to: Resources) => {
      const heap = { setting: "-Xmx256m", recommended: HEAP.recommended };
      const { adoption, advisedHeap } = judgeAdoption({ at: 100 * DAY, from: ROOMY, to }, [
        { ...advice(99, ADVISED), heap },
      ]);
      return [adoption, advisedHeap];
    };
    expect(judged(HEAP.recommended)).toEqual(["followed", "-Xmx256m"]);
    expect(judged(ADVISED)).toEqual(["followed", undefined]);
    expect(judged({ ...ROOMY, cpuRequestCores: 0.3 })).toEqual(["partly", undefined]);
  });

  it("names the heap in the way back, unless it is seen to have stayed or only CPU was cut", () => {
    const wayBack = (fromBytes: number | null, toBytes: number | null, to = ADVISED) =>
      describeHeapWayBack({ from: ROOMY, to, heap: { fromBytes, toBytes } });
    expect(wayBack(Gi, null)).toContain("Its heap was 1Gi before that cut");
    expect(wayBack(null, null)).toContain("put it back too");
    expect(wayBack(Gi, 0.95 * Gi)).toBeUndefined();
    expect(wayBack(null, null, { ...ROOMY, cpuRequestCores: 0.3 })).toBeUndefined();
  });

  it("remembers advice that moved while a pull request waited, for a month", () => {
    const moved = { ...ROOMY, cpuRequestCores: 1.5 };
    expect(adoptionOf(ADVISED, [advice(10, ADVISED), advice(90, moved)])).toBe("followed");
    expect(adoptionOf(ADVISED, [advice(10, ADVISED), advice(60, moved)])).toBe("unrelated");
  });

  it("starts from the values that ran, and not from a resize that was never granted", () => {
    const asked = { ...ROOMY, memoryLimitBytes: 16 * Gi };
    const pending = { ...advice(99, ADVISED), findings: ["resize-pending" as const] };
    const fromOf = (to: Resources, history) => fromValuesInForce({ at: 100 * DAY, from: asked, to }, history).from;
    expect(fromOf(ADVISED, [pending, advice(99.99, ADVISED, ADVISED)])).toEqual(ROOMY);
    expect(fromOf(ROOMY, [pending, advice(99.99, ADVISED)]), "undone").toEqual(ROOMY);
    expect(fromOf(ADVISED, [pending, advice(99.5, ADVISED, asked)]), "granted later").toEqual(asked);
  });

  it("takes no credit for advice given after the change, for other values, or withheld", () => {
    expect(adoptionOf(ADVISED, [advice(98, null), advice(99, ADVISED, ADVISED), advice(101, ADVISED)])).toBe(
      "unrelated",
    );
  });

  it("goes back to values that cut nothing and keep each request within its limit", () => {
    const pair = fc.tuple(fc.integer({ min: 1, max: 8 }), fc.option(fc.nat(8)));
    const resources = fc.tuple(pair, pair).map(([[cpu, moreCpu], [memory, moreMemory]]) => ({
      cpuRequestCores: cpu,
      cpuLimitCores: moreCpu === null ? null : cpu + moreCpu,
      memoryRequestBytes: memory,
      memoryLimitBytes: moreMemory === null ? null : memory + moreMemory,
    }));
    const property = fc.property(resources, resources, (from, to) => {
      const back = withCutsUndone({ from, to });
      expect([...cutFields(from, back), ...cutFields(to, back)]).toEqual([]);
      expect(back.cpuRequestCores).toBeLessThanOrEqual(back.cpuLimitCores ?? Infinity);
      expect(back.memoryRequestBytes).toBeLessThanOrEqual(back.memoryLimitBytes ?? Infinity);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("trouble from events", () => {
  const at = fromIso(outcome().changedAt);
  const specs = [
    { at: 0, resources: ROOMY },
    { at, resources: ADVISED },
  ];
  const evidenceOf = (events: object, evictionsBefore = 0) =>
    findTrouble(
      {
        outcome: outcome({ before: { ...outcome().before, evictions: evictionsBefore } }),
        history: { specChanges: specs, kills: [], evictions: [], ...events },
        index: 1,
        after: undefined,
      },
      ADVISED,
      at + 40 * DAY,
    ).map(({ evidence }) => evidence);
  const kill = (day: number, { memoryLimitBytes }: Resources) => ({ at: at + day * DAY, pod: "a", memoryLimitBytes });

  it("counts evictions only if they are well above the earlier rate", () => {
    const evictions = [at + 2 * DAY, at + 5 * DAY];
    expect(evidenceOf({ evictions })).toEqual(["2 evictions"]);
    expect(evidenceOf({ evictions }, 3)).toEqual([]);
  });

  it("counts a kill at a month-end, but none later and none of an old pod", () => {
    expect(evidenceOf({ kills: [kill(0.1, ROOMY), kill(28, ADVISED), kill(31, ADVISED)] })).toEqual(["1 OOM kill"]);
  });

  it("still blames the limit after another value has changed", () => {
    const later = { at: at + DAY, resources: { ...ADVISED, cpuRequestCores: 2 } };
    expect(evidenceOf({ specChanges: [...specs, later], kills: [kill(3, ADVISED)] })).toEqual(["1 OOM kill"]);
  });
});
