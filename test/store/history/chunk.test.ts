import fc from "fast-check";
import { expect, test } from "vitest";
import {
  decodeChunk,
  emptyChunk,
  encodeChunk,
  hourColumn,
  overlay,
  stepColumn,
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
  expect(steps.map((column) => stepColumn(chunk, column)[7])).toEqual([
    0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5,
  ]);
  expect(hours.map((column) => hourColumn(chunk, column)[3])).toEqual([100, 101, 102, 103, 104]);
  expect(chunk.filter((value) => !Number.isNaN(value))).toHaveLength(15);
});

test("any values come back as they were", () => {
  const { length } = emptyChunk();
  fc.assert(
    fc.property(fc.float32Array({ minLength: length, maxLength: length }), (chunk) => {
      expect(decodeChunk(1, encodeChunk(chunk))).toEqual(chunk);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("a step is replaced whole, and what an update lacks stays", () => {
  const [stored, update] = [emptyChunk().fill(1), emptyChunk()];
  stepColumn(update, "replicas")[4] = 2;
  hourColumn(update, "restarts")[0] = 3;
  const merged = overlay(stored, update);
  expect([...stepColumn(merged, "replicas").subarray(3, 6)]).toEqual([1, 2, 1]);
  expect([...stepColumn(merged, "cpuSteady").subarray(3, 6)]).toEqual([1, Number.NaN, 1]);
  expect([hourColumn(merged, "restarts")[0], hourColumn(merged, "rssPeak")[0]]).toEqual([3, 1]);
});
