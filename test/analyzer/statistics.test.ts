import fc from "fast-check";
import { expect, it } from "vitest";
import { Distribution } from "../../src/lib/distribution.ts";
import { nthHighest } from "../../src/lib/statistics.ts";

it("percentiles and the nth highest equal those of the sorted samples", () => {
  const column = fc.array(fc.oneof(fc.nat(5), fc.nat(10_000), fc.constant(Number.NaN)), {
    maxLength: 300,
    size: "max",
  });
  const property = fc.property(column, fc.array(fc.nat(100), { minLength: 1 }), (values, percents) => {
    const sorted = values.filter((value) => !Number.isNaN(value)).sort((a, b) => a - b);
    const distribution = Distribution.of(values);
    if (sorted.length === 0) return distribution === null;
    for (const percent of percents) {
      const rank = (percent / 100) * (sorted.length - 1);
      const expected = sorted[Math.floor(rank)] * (1 - (rank % 1)) + sorted[Math.ceil(rank)] * (rank % 1);
      expect(distribution.percentile(percent)).toBeCloseTo(expected, 6);
    }
    expect(distribution.max).toBe(sorted.at(-1));
    expect(nthHighest(Float32Array.from(values), 6)).toBe(sorted.at(-6) ?? 0);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it("a percentile is right beside negative, tiny and infinite samples", () => {
  const sample = fc.oneof({ weight: 30, arbitrary: fc.float() }, fc.constant(Number.POSITIVE_INFINITY));
  const property = fc.property(fc.array(sample, { maxLength: 3000, size: "max" }), fc.nat(100), (values, percent) => {
    const sorted = Float32Array.from(values.filter((value) => !Number.isNaN(value))).sort();
    fc.pre(sorted.length > 0 && sorted[0] !== sorted.at(-1));
    const rank = (percent / 100) * (sorted.length - 1);
    const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
    const expected = rank % 1 === 0 ? below : below + (above - below) * (rank % 1);
    expect(Distribution.of(values).percentile(percent) + 0).toBe(expected + 0);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  const finite = Array.from({ length: 2016 }, (_, i) => (i % 7 === 0 ? Number.NaN : ((i * 37) % 101) - 50));
  expect([0, 100].map((percent) => Distribution.of(finite).percentile(percent))).toEqual([-50, 50]);
});
