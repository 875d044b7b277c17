import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { simulate } from "../../src/demo/simulator/simulate.ts";
import { BlockWriter } from "../../src/demo/tsdb/block-writer.ts";
import { tempDir } from "../support/cleanup.ts";
import { app } from "../support/shapes.ts";

const END = 1_700_000_100;
const promtool = (...args) => execFileSync("promtool", ["tsdb", ...args], { encoding: "utf8", maxBuffer: 1 << 28 });

function dump(folder) {
  mkdirSync(join(folder, "wal"), { recursive: true });
  return promtool("dump", folder).trim().split("\n").sort();
}

/** Loads the same series with the block writer and with promtool, and reads both back with promtool. */
function loadBothWays(write) {
  const [ours, theirs, input] = [tempDir(), tempDir(), join(tempDir(), "input")];
  const block = new BlockWriter(ours);
  const lines = [];
  write({
    add(labels, timesMs, values) {
      block.add(labels, timesMs, values);
      const { __name__, ...rest } = Object.fromEntries(labels);
      const series = `${__name__}{${Object.entries(rest).map(([name, value]) => `${name}=${JSON.stringify(value)}`)}}`;
      // Half a millisecond more, since promtool truncates.
      for (const [i, time] of timesMs.entries()) lines.push(`${series} ${values[i]} ${(time + 0.5) / 1000}\n`);
    },
  });
  block.close();
  writeFileSync(input, `${lines.join("")}# EOF\n`);
  promtool("create-blocks-from", "openmetrics", "--max-block-duration=1000h", input, theirs);
  return { ours: dump(ours), theirs: dump(theirs), samples: lines.length };
}

test("a simulated cluster reads back as it does after promtool's own import", () => {
  const workloads = [{ namespace: "shop", name: "cart", replicas: 2, containers: [app()] }];
  const { ours, theirs, samples } = loadBothWays((sink) => simulate({ end: END, days: 0.1, workloads }, sink));
  expect(ours).toHaveLength(samples);
  expect(ours).toEqual(theirs);
});

test("so do any values at any distances in time", () => {
  const gap = fc.oneof(fc.integer({ min: 1, max: 600_000 }), fc.constantFrom(1, 8192, 8193, 8194, 65_537, 524_289));
  const value = fc.oneof(fc.double({ noNaN: true, min: 1e-300, max: 1e300 }), fc.integer(), fc.constant(1));
  const series = fc.array(fc.tuple(gap, value), { minLength: 1, maxLength: 300, size: "max" });
  const { ours, theirs, samples } = loadBothWays((sink) => {
    fc.sample(series, { seed: 1, numRuns: 100 }).forEach((points, index) => {
      let time = END * 1000;
      const timesMs = Float64Array.from(points, ([distance]) => (time += distance));
      const values = Float64Array.from(points, ([, sample]) => sample);
      sink.add(Object.entries({ __name__: "any", index: `é${index}` }), timesMs, values);
    });
  });
  expect(ours).toHaveLength(samples);
  expect(ours).toEqual(theirs);
});

test("a scenario that makes one series twice is refused", () => {
  const workload = { namespace: "shop", kind: "StatefulSet", name: "db", containers: [app()] };
  const scenario = { days: 0.1, workloads: [workload, workload] };
  expect(() => simulate(scenario, new BlockWriter(tempDir()))).toThrow("series written twice");
});
