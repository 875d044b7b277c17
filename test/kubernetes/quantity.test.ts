import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { BYTES, MILLICORES } from "../../src/analyzer/scales.ts";
import { cpuQuantity, Gi, Mi, memoryQuantity, parseQuantity } from "../../src/model/quantity.ts";

const SEEDED = { seed: 1, numRuns: 500 };

describe("quantities", () => {
  it.each([
    ["300m", 0.3],
    [".5", 0.5],
    ["1.", 1],
    ["+2", 2],
    ["2.5Gi", 2560 * Mi],
    ["500M", 5e8],
    ["12e6", 12e6],
    ["1E3", 1000],
    ["1E", 1e18],
    ["250000u", 0.25],
  ])("read %s", (text, value) => expect(parseQuantity(text)).toBe(value));

  it.each(["", "1K", "1 Gi", "1GB", "1gi", "Mi", "1e", "1e3Mi", "0x10", "1e999"])("refuse %j", (text) => {
    expect(parseQuantity(text)).toBeUndefined();
  });

  it("are written in whole numbers that read back exactly", () => {
    const bytes = fc.tuple(fc.integer({ min: 1, max: 9999 }), fc.constantFrom(1, 1e3, 1024, 1e6, Mi, 1e9, Gi));
    const property = fc.property(fc.integer({ min: 1, max: 1e6 }), bytes, (millicores, [count, unit]) => {
      const texts = [cpuQuantity(millicores / 1000), memoryQuantity(count * unit)];
      expect(texts.map(parseQuantity)).toEqual([millicores / 1000, count * unit]);
      expect(texts.join("")).not.toContain(".");
    });
    fc.assert(property, SEEDED);
  });
});

describe("rounding", () => {
  it("follows the steps", () => {
    expect([0.011, 0.1, 0.101, 0.501, 1.001, Math.fround(0.2)].map(MILLICORES.roundUp)).toEqual([
      0.015, 0.1, 0.125, 0.55, 1.1, 0.2,
    ]);
    expect([33, 494, 513, 875].map((size) => BYTES.roundUp(size * Mi) / Mi)).toEqual([36, 512, 576, 896]);
  });

  it("goes up by an eighth at most, and only once", () => {
    const property = fc.property(fc.double({ min: 32 * Mi, max: 1e13, noNaN: true }), (bytes) => {
      const rounded = BYTES.roundUp(bytes);
      expect(rounded).toBeGreaterThanOrEqual(bytes);
      expect(rounded).toBeLessThanOrEqual(bytes * 1.125);
      expect(BYTES.roundUp(rounded)).toBe(rounded);
      const cores = MILLICORES.roundUp(bytes / 1e11);
      expect(MILLICORES.roundUp(cores)).toBe(cores);
    });
    fc.assert(property, SEEDED);
  });
});
