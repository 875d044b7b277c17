import fc from "fast-check";
import { expect, test } from "vitest";
import type { TimeRange } from "../src/lib/time.ts";
import { splitRange, subtractRanges } from "../src/lib/time-ranges.ts";

const range = fc.record({ start: fc.nat(50), end: fc.nat(50) });
const times = (ranges: TimeRange[]) =>
  ranges.flatMap(({ start, end }) => Array.from({ length: Math.max(0, end - start) }, (_, i) => start + i + 1));

test("the gaps are exactly the times that nothing covers", () => {
  fc.assert(
    fc.property(range, fc.array(range), (wanted, covered) => {
      expect(times(subtractRanges(wanted, covered))).toEqual(
        times([wanted]).filter((time) => !times(covered).includes(time)),
      );
    }),
    { seed: 1 },
  );
});

test("pieces make up the range, and none crosses a multiple of the unit", () => {
  fc.assert(
    fc.property(range, fc.integer({ min: 1, max: 9 }), (whole, unit) => {
      const pieces = splitRange(whole, unit);
      expect(times(pieces)).toEqual(times([whole]));
      for (const { start, end } of pieces) expect(Math.floor(start / unit)).toBe(Math.ceil(end / unit) - 1);
    }),
    { seed: 1 },
  );
});
