import fc from "fast-check";
import { expect, test } from "vitest";
import { HOUR_COLUMNS, STEP_COLUMNS } from "../../../src/model/timeline.ts";
import {
  CHUNK_VERSION,
  columnOf,
  decodeChunk,
  encodeChunk,
  overlay,
  writableColumn,
} from "../../../src/store/history/chunk.ts";

const VERSION_1 =
  "g28XAICqqqrqX45yOMpRTkcRPZzkeJPDVY5HOQoICAjo6ShQrQ3WnORydZ+JxvwlJ2EUQaerkM3CHQHMAf0nDwCQBI6RqX5JwHiFQCjdKgKFbNTZ4RDJTljtrFJIU0Sy1I3jiFOB3THKJSjGp6jOzDQzw8wy8xlwBYmRqd7Ald91davU7phafRNvUIXmQ6m09og3OPNz3wY=";

test("a stored chunk of version 1 opens", () => {
  const chunk = decodeChunk(1, Buffer.from(VERSION_1, "base64"));
  const steps = [
    "cpuSteady",
    "memorySteady",
    "cpuAll",
    "memoryAll",
    "memoryPeak",
    "cpuSum",
    "memorySum",
    "replicas",
    "continuing",
    "starts",
  ] as const;
  const hours = ["throttledPeriods", "totalPeriods", "restarts", "rssPeak", "coarseMemoryPeak"] as const;
  expect(steps.map((column) => columnOf(chunk, column)[7])).toEqual([0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5]);
  expect(hours.map((column) => columnOf(chunk, column)[3])).toEqual([100, 101, 102, 103, 104]);
  expect([...chunk.values()].flatMap((values) => [...values]).filter((value) => !Number.isNaN(value))).toHaveLength(15);
});

test("stored columns keep their numbers", () => {
  expect(STEP_COLUMNS.join()).toMatch(
    /^cpuAll,cpuSteady,cpuSum,memoryPeak,memoryAll,memorySteady,memorySum,replicas,continuing,starts\b/,
  );
  expect(HOUR_COLUMNS.join()).toMatch(/^throttledPeriods,totalPeriods,restarts,rssPeak,coarseMemoryPeak\b/);
});

test("any values in any columns come back as they were, also in columns that a later version adds", () => {
  const column = (numbers: { min: number; max: number }, length: number) =>
    fc.tuple(fc.integer(numbers), fc.float32Array({ minLength: length, maxLength: length }));
  const columns = fc.array(fc.oneof(column({ min: 0, max: 12 }, 288), column({ min: 128, max: 200 }, 24)));
  fc.assert(
    fc.property(columns, (entries) => {
      const values = (chunk) => Object.fromEntries([...chunk].map(([number, column]) => [number, [...column]]));
      expect(values(decodeChunk(CHUNK_VERSION, encodeChunk(new Map(entries))))).toEqual(values(new Map(entries)));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("a step is replaced whole, and what an update lacks stays", () => {
  const [stored, update] = [new Map(), new Map()];
  for (const name of [...STEP_COLUMNS, ...HOUR_COLUMNS]) writableColumn(stored, name).fill(1);
  writableColumn(update, "cpuSteady");
  writableColumn(update, "replicas")[4] = 2;
  writableColumn(update, "restarts")[0] = 3;
  const merged = overlay(stored, update);
  expect([...columnOf(merged, "replicas").subarray(3, 6)]).toEqual([1, 2, 1]);
  expect([...columnOf(merged, "cpuSteady").subarray(3, 6)]).toEqual([1, Number.NaN, 1]);
  expect([columnOf(merged, "restarts")[0], columnOf(merged, "rssPeak")[0]]).toEqual([3, 1]);
});
