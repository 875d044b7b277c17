import fc from "fast-check";
import { expect, it } from "vitest";
import { roundTo } from "../src/lib/rounding.ts";

it("rounds exactly as toFixed does, at ties too", () => {
  const nearTie = fc.tuple(fc.integer(), fc.nat(7)).map(([whole, digits]) => (whole + 0.5) / 10 ** digits);
  const usual = fc.integer().map((whole) => whole / 7919);
  const property = fc.property(fc.oneof(fc.double(), nearTie, usual), fc.nat(7), (value, digits) => {
    expect(roundTo(value, digits)).toBe(Number(value.toFixed(digits)));
  });
  fc.assert(property, {
    seed: 1,
    numRuns: 20_000,
    examples: [
      [1.005, 2],
      [-0, 1],
      [1e-9, 2],
      [0, 0],
    ],
  });
});
