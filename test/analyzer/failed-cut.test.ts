import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DAY } from "../../src/lib/time.ts";
import { cutFields, qosClassOf, REQUEST_AND_LIMIT } from "../../src/model/resources.ts";
import { advise, advisePod, codesOf, hpa, limitRange, once, policiesOf, spec } from "./workloads.ts";

const [BEFORE, CUT] = [spec(1, null, 1024, 2048), spec(0.3, null, 512, 896)];
const failed = (from, to, more = {}) => ({
  ...{ at: -3 * DAY, from, to, blamed: ["memoryLimitBytes"], evidence: "1 OOM kill", isOpen: true },
  ...more,
});
/** Usage alone gives 225m, 320Mi and a limit of 384Mi. */
const afterCut = (from, to, container = {}, workload = {}) =>
  advise({ resources: to, failedCuts: [failed(from, to)], ...container }, workload);

describe("while trouble after a cut is open", () => {
  it("goes back in place of a deeper cut, and says why", () => {
    const advice = afterCut(BEFORE, CUT);
    expect(advice).toMatchObject({ status: "resize", recommended: BEFORE });
    expect(advice.findings[0]).toMatchObject({ code: "trouble-after-cut", severity: "critical", goBackTo: BEFORE });
    expect(advice.rationale.findLast(({ field }) => field === "memoryLimitBytes")).toMatchObject({
      rule: "trouble-after-cut",
      text: "The cut on 2026-02-27 was followed by 1 OOM kill. It goes back to 2Gi, as before that cut.",
    });
  });

  it("goes back although usage alone would keep the values", () => {
    const fitting = spec(0.225, null, 320, 384);
    expect(advise({ resources: fitting }).status).toBe("keep");
    expect(afterCut(BEFORE, fitting).recommended).toEqual(BEFORE);
  });

  it("keeps a rise beyond the earlier values", () => {
    const container = { resources: CUT, memory: once(-5 * DAY, 2400, 300), failedCuts: [failed(BEFORE, CUT)] };
    const advice = advise(container, {}, policiesOf({ memoryHeadroom: 0.25 }));
    // 2400Mi + 25% = 3000Mi, rounded up to 3Gi
    expect(advice.recommended).toEqual(spec(1, null, 1024, 3072));
    expect(advice.findings[0]?.goBackTo).toEqual(advice.recommended);
  });

  it("keeps what has been raised since", () => {
    expect(afterCut(BEFORE, CUT, { resources: spec(2, null, 512, 896) }).recommended).toEqual(
      spec(2, null, 1024, 2048),
    );
  });

  it("does not lower a field that the cut left alone", () => {
    expect(afterCut(BEFORE, spec(1, null, 1024, 896)).recommended).toEqual(BEFORE);
  });

  it.each([
    ["CPU", BEFORE, spec(1, 1, 1024, 2048)],
    ["memory", spec(1, null, 1024, null), BEFORE],
    ["memory, equal to the request,", spec(1, null, 1024, null), spec(1, null, 512, 512)],
  ])("removes a limit on %s that the cut added", (_, from, to) => {
    expect(afterCut(from, to).recommended).toEqual(from);
  });

  it("raises the added limits that made a pod Guaranteed, and says why they stay", () => {
    const { recommended, findings } = afterCut(spec(1, null, 1024, null), spec(0.5, 0.5, 512, 512));
    expect(recommended).toEqual(spec(1, 1, 1024, 1024));
    expect(findings[0]?.message).toContain(
      "The CPU limit that it added is not removed, since Guaranteed QoS needs one.",
    );
  });

  it("keeps an added limit that a LimitRange would replace with its default", () => {
    const limitRanges = limitRange("Container", "memory", { default: 256 * 2 ** 20 });
    const { recommended } = afterCut(spec(1, null, 1024, null), CUT, {}, { limitRanges });
    expect(recommended?.memoryLimitBytes).toBeGreaterThanOrEqual(1024 * 2 ** 20);
  });

  it.each([
    ["a Guaranteed pod", spec(2, 2, 2048, 2048), spec(1, 1, 512, 512)],
    ["a Guaranteed pod with part of a core", spec(1.5, 1.5, 2048, 2048), spec(1, 1, 512, 512)],
    ["a pod that was Guaranteed before the cut", spec(2, 2, 2048, 2048), spec(0.5, 2, 512, 896)],
    ["values off the grid", spec(1.013, 1.777, 1001, 1999), spec(0.3, 1, 512, 896)],
    ["values just above today's", spec(0.31, null, 520, 900), CUT],
    ["requests that the cut removed", spec(1, null, 1024, null), spec(null, null, null, null)],
  ])("goes back exactly for %s", (_, from, to) => {
    expect(afterCut(from, to).recommended).toEqual(from);
  });

  it("goes back to the earlier limits where the cut made the pod Guaranteed", () => {
    expect(afterCut(spec(1, 2, 1024, 2048), spec(0.5, 0.5, 512, 512)).recommended).toEqual(spec(2, 2, 2048, 2048));
  });

  it.each([
    ["too little history", { runs: (t) => t > -3600 }],
    ["no usage at all", { runs: false }],
  ])("goes back with %s, where advice would be withheld", (_, usage) => {
    expect(advise({ resources: CUT, ...usage }).status).toBe("withheld");
    expect(afterCut(BEFORE, CUT, usage)).toMatchObject({ status: "resize", recommended: BEFORE });
    const [from, to] = [spec(2, 2, 2048, 2048), spec(1, 1, 512, 512)];
    expect(afterCut(from, to, usage).recommended).toEqual(from);
  });

  it("goes back under an autoscaler", () => {
    expect(afterCut(BEFORE, CUT, {}, hpa(70)).recommended).toEqual(BEFORE);
  });

  it("goes back to before the first of two cuts", () => {
    const lower = spec(0.25, null, 400, 512);
    const failedCuts = [failed(BEFORE, CUT), failed(CUT, lower, { at: -DAY })];
    expect(advise({ resources: lower, failedCuts }).recommended).toEqual(BEFORE);
  });

  it("sizes the pod's other containers as usual", () => {
    const containers = [{ resources: CUT, failedCuts: [failed(BEFORE, CUT)] }, { name: "side" }];
    expect(advisePod({ containers }).map(({ recommended }) => recommended)).toEqual([
      BEFORE,
      spec(0.225, null, 320, 384),
    ]);
  });

  it("undoes any cut, with values that Kubernetes accepts", () => {
    const pair = (least: number) =>
      fc
        .tuple(fc.integer({ min: least, max: 4000 }), fc.option(fc.constantFrom(0, 0, 1, 333, 2000)))
        .map(([request, more]) => [request, more === null ? null : request + more] as const);
    const specs = fc
      .tuple(pair(10), pair(310))
      .map(([[request, limit], memory]) => spec(request / 1000, limit && limit / 1000, ...memory));
    fc.assert(
      fc.property(specs, specs, fc.boolean(), (from, to, runs) => {
        fc.pre(cutFields(from, to).length > 0);
        // A Guaranteed pod keeps its limits.
        fc.pre(qosClassOf([to]) !== "Guaranteed" || (from.cpuLimitCores !== null && from.memoryLimitBytes !== null));
        const { recommended, findings } = afterCut(from, to, { runs });
        if (!recommended) throw new Error("withheld");
        expect(cutFields(to, recommended)).toEqual([]);
        expect(cutFields(from, recommended)).toEqual([]);
        expect(findings[0]?.goBackTo).toEqual(recommended);
        for (const [request, limit] of REQUEST_AND_LIMIT)
          expect(recommended[request]).toBeLessThanOrEqual(recommended[limit] ?? Infinity);
      }),
      { numRuns: 400, seed: 1 },
    );
  });
});

describe("once the trouble is over", () => {
  const later = (container = {}, cut = {}) =>
    advise({ resources: BEFORE, failedCuts: [failed(BEFORE, CUT, { isOpen: false, ...cut })], ...container });

  it("does not repeat the cut that was to blame, and sizes the rest", () => {
    const advice = later();
    expect(advice.recommended).toEqual(spec(0.225, null, 320, 2048));
    expect(advice.holds).toMatchObject([{ code: "trouble-after-cut", fields: ["memoryLimitBytes"] }]);
    expect(advice.findings).toEqual([
      { code: "trouble-after-cut", severity: "warning", message: expect.stringContaining("ends on 2026-05-28") },
    ]);
  });

  it("repeats no part of a cut that was followed by restarts", () => {
    expect(later({}, { blamed: cutFields(BEFORE, CUT) })).toMatchObject({ status: "keep", recommended: BEFORE });
  });

  it("still makes a rise", () => {
    expect(later({ cpu: 1.9 }, { blamed: cutFields(BEFORE, CUT) }).recommended).toEqual(spec(2, null, 1024, 2048));
  });

  it("does not go back if the trouble stopped by itself", () => {
    expect(later({ resources: CUT }).recommended).toEqual(spec(0.225, null, 320, 896));
  });

  it("does not add the limit again", () => {
    const from = spec(1, null, 1024, null);
    expect(later({ resources: from }, { from }).recommended).toEqual(spec(0.225, null, 320, null));
  });

  it("holds the request of a Guaranteed pod with its limit", () => {
    const from = spec(1, 1, 2048, 2048);
    expect(later({ resources: from }, { from, to: spec(1, 1, 512, 512) }).recommended).toEqual(from);
  });

  it("says nothing where usage asks for more anyway", () => {
    expect(codesOf(later({ memory: 1900 }))).not.toContain("trouble-after-cut");
  });
});
