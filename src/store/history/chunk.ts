import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { STEPS_PER_DAY } from "../../lib/time.ts";
import type { HourColumn, StepColumn } from "../../model/timeline.ts";

/** One unit's day. Slot `i` of a column is the step or hour that ends `i + 1` of them after midnight UTC. */
export type Chunk = Float32Array;

export const CHUNK_VERSION = 1;
export const HOURS_PER_DAY = 24;

// The stored layout of version 1. Any change to it needs a new version, and a reader for this one.
const STEP_SLOT = {
  cpuAll: 0,
  cpuSteady: 1,
  cpuSum: 2,
  memoryPeak: 3,
  memoryAll: 4,
  memorySteady: 5,
  memorySum: 6,
  replicas: 7,
  continuing: 8,
  starts: 9,
} satisfies Record<StepColumn, number>;
const HOUR_SLOT = {
  throttledPeriods: 0,
  totalPeriods: 1,
  restarts: 2,
  rssPeak: 3,
  coarseMemoryPeak: 4,
} satisfies Record<HourColumn, number>;
/** Columns that mostly equal another are stored as their difference from it, which is then mostly zeros. */
const TWINS = [
  [STEP_SLOT.cpuSteady, STEP_SLOT.cpuAll],
  [STEP_SLOT.cpuSum, STEP_SLOT.cpuAll],
  [STEP_SLOT.memoryAll, STEP_SLOT.memoryPeak],
  [STEP_SLOT.memorySteady, STEP_SLOT.memoryPeak],
  [STEP_SLOT.memorySum, STEP_SLOT.memoryPeak],
] as const;

const HOURS_OFFSET = Object.keys(STEP_SLOT).length * STEPS_PER_DAY;
const LENGTH = HOURS_OFFSET + Object.keys(HOUR_SLOT).length * HOURS_PER_DAY;

// As small as deflate's, in under half the time.
const FAST_BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 14 } };

export function emptyChunk(): Chunk {
  return new Float32Array(LENGTH).fill(Number.NaN);
}

export function stepColumn(chunk: Chunk, column: StepColumn): Float32Array {
  const offset = STEP_SLOT[column] * STEPS_PER_DAY;
  return chunk.subarray(offset, offset + STEPS_PER_DAY);
}

export function hourColumn(chunk: Chunk, column: HourColumn): Float32Array {
  const offset = HOURS_OFFSET + HOUR_SLOT[column] * HOURS_PER_DAY;
  return chunk.subarray(offset, offset + HOURS_PER_DAY);
}

/** A step that `update` has is replaced whole. What it lacks stays, so an empty reply erases nothing. */
export function overlay(stored: Chunk, update: Chunk): Chunk {
  const replicas = stepColumn(update, "replicas");
  for (let step = 0; step < STEPS_PER_DAY; step++) {
    if (Number.isNaN(replicas[step])) continue;
    for (let i = step; i < HOURS_OFFSET; i += STEPS_PER_DAY) stored[i] = update[i] as number;
  }
  for (let i = HOURS_OFFSET; i < LENGTH; i++) {
    if (!Number.isNaN(update[i])) stored[i] = update[i] as number;
  }
  return stored;
}

/** Applying it twice restores the input. */
function xorTwins(words: Uint32Array): void {
  for (const [column, twin] of TWINS) {
    for (let step = 0; step < STEPS_PER_DAY; step++) {
      (words[column * STEPS_PER_DAY + step] as number) ^= words[twin * STEPS_PER_DAY + step] as number;
    }
  }
}

/** The floats' bytes are grouped by significance, since the high ones barely change and compress well. */
export function encodeChunk(chunk: Chunk): Buffer {
  const words = new Uint32Array(chunk.slice().buffer);
  xorTwins(words);
  const planes = new Uint8Array(4 * LENGTH);
  for (let i = 0; i < LENGTH; i++) {
    const word = words[i] as number;
    planes[i] = word;
    planes[LENGTH + i] = word >>> 8;
    planes[2 * LENGTH + i] = word >>> 16;
    planes[3 * LENGTH + i] = word >>> 24;
  }
  return brotliCompressSync(planes, FAST_BROTLI);
}

export function decodeChunk(version: number, data: Buffer): Chunk {
  if (version !== CHUNK_VERSION) throw new Error(`The store holds a timeline of unknown version ${version}.`);
  const planes = brotliDecompressSync(data);
  const words = new Uint32Array(LENGTH);
  for (let i = 0; i < LENGTH; i++) {
    words[i] =
      (planes[i] as number) |
      ((planes[LENGTH + i] as number) << 8) |
      ((planes[2 * LENGTH + i] as number) << 16) |
      ((planes[3 * LENGTH + i] as number) << 24);
  }
  xorTwins(words);
  return new Float32Array(words.buffer);
}
