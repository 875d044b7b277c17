import fc from "fast-check";
import { expect, test } from "vitest";
import { PointsReader } from "../../src/prometheus/points-reader.ts";
import { toRangeSeries } from "../../src/prometheus/results.ts";

const grid = { start: 1_800_000_000, end: 1_800_000_000 + 40 * 300, step: 300 };

function read(body: string, chunkBytes = 1000) {
  const bytes = Buffer.from(body);
  const reader = new PointsReader(grid);
  for (let at = 0; at < bytes.length; at += chunkBytes) reader.write(bytes.subarray(at, at + chunkBytes));
  return toRangeSeries(JSON.parse(reader.end().toString()).data, reader, "server");
}

function readByJsonParse(body: string) {
  return JSON.parse(body).data.result.map((series: { metric: object; values: [number, string][] }) => {
    const values = new Float64Array(40).fill(Number.NaN);
    for (const [time, value] of series.values) {
      if (Number.isFinite(Number(value))) values[(time - grid.start) / grid.step - 1] = Number(value);
    }
    return { labels: series.metric, values };
  });
}

const tricky = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("values", '"values":[[1,"2"]]', '\\"values": [', "]]}"),
);
const value = fc.oneof(
  fc.double().map(String),
  fc.integer({ min: 1 }).map((count) => String(count / 7e6)),
  fc.bigInt(0n, 10n ** 22n).map(String),
  fc.constantFrom("NaN", "+Inf", "-Inf", "0", "1e-07", "1.5e+09"),
);
const point = fc.tuple(
  fc.integer({ min: -2, max: 43 }).map((index) => grid.start + index * grid.step),
  value,
);
const series = fc.record({
  metric: fc.dictionary(fc.constantFrom("pod", "values", "result"), tricky),
  values: fc.array(point, { maxLength: 45 }),
});

test("reads what JSON.parse reads to 15 digits, whatever the spacing and wherever the chunks end", () => {
  const layout = fc.record({
    indent: fc.constantFrom(0, 2),
    chunk: fc.integer({ min: 20, max: 9000 }),
    copies: fc.constantFrom(1, 60),
  });
  fc.assert(
    fc.property(fc.array(series), layout, (result, { indent, chunk, copies }) => {
      const data = { result: Array(copies).fill(result).flat() };
      const body = JSON.stringify({ status: "success", data }, null, indent);
      const [got, wanted] = [read(body, chunk), readByJsonParse(body)];
      for (const [i, { values }] of got.entries()) {
        const exact = wanted[i].values;
        values.set(values.map((value, step) => (Math.abs(value / exact[step] - 1) < 2e-15 ? exact[step] : value)));
      }
      expect(got).toEqual(wanted);
    }),
    { seed: 4, numRuns: 60 },
  );
});

test("never takes a reply that is cut off for a whole one", () => {
  const body = `{"data":{"result":[{"metric":{},"values":[[1800000300,"1"],[1800000600,"25"]]}]}}`;
  expect(read(body)[0]?.values.slice(0, 2)).toEqual(Float64Array.of(1, 25));
  for (let length = 0; length < body.length; length++) expect(() => read(body.slice(0, length))).toThrow();
});

test("takes times with a zero fraction, and refuses times between steps", () => {
  const withTime = (time: string) => `{"data":{"result":[{"metric":{},"values":[[${time},"7"]]}]}}`;
  expect(read(withTime("1800000300.000"))[0]?.values[0]).toBe(7);
  expect(() => read(withTime("1800000301"))).toThrow("at the times asked for");
});

test("refuses points of another shape", () => {
  expect(() => read(`{"data":{"result":[{"metric":{},"values":[[1800000300,7]]}]}}`)).toThrow("not a range vector");
});
