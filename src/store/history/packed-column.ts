// One column of a chunk, in whichever of two forms is shorter. Every hourly run reads a week of these for each
// container, and a general compressor took ten times as long to give them back. Values are the bits of 32-bit floats.
//
// Runs:   the column that it mostly equals (or `NO_TWIN`), a count, and for each run its start, length and value.
// Packed: `PACKED`, a start and a length, then for each value its distance from the lowest, in as few bits as will do.

/** The bits of NaN. */
export const NO_VALUE = 0x7fc00000;
const NO_TWIN = 254;
const PACKED = 255;

const RUNS_HEADER_BYTES = 3;
const RUN_BYTES = 8;
const PACKED_HEADER_BYTES = 11;
/** A packed value is read and written five bytes at a time, so this many must follow the last column. */
export const SLACK_BYTES = 4;

/** The most that a column of this many values takes. */
export function mostBytesOf(length: number): number {
  return PACKED_HEADER_BYTES + 4 * length;
}

interface TwinColumn {
  column: number;
  words: Uint32Array;
}

/** Writes at `position` of bytes that are zero, and gives the position after it. */
export function writeColumn(bytes: DataView, position: number, words: Uint32Array, twin?: TwinColumn): number {
  const packing = packingOf(words);
  const mostRuns = (PACKED_HEADER_BYTES + codeBytes(packing) - RUNS_HEADER_BYTES) / RUN_BYTES;
  const runs = runsOf(words, twin?.words, mostRuns);
  if (!runs) return writePacked(bytes, position, words, packing);

  bytes.setUint8(position, twin?.column ?? NO_TWIN);
  bytes.setUint16(position + 1, runs.length, true);
  let next = position + RUNS_HEADER_BYTES;
  for (const { start, length } of runs) {
    bytes.setUint16(next, start, true);
    bytes.setUint16(next + 2, length, true);
    bytes.setUint32(next + 4, words[start] as number, true);
    next += RUN_BYTES;
  }
  return next;
}

/** The column that the one at `position` starts as a copy of, if any. */
export function twinAt(bytes: DataView, position: number): number | undefined {
  const column = bytes.getUint8(position);
  return column < NO_TWIN ? column : undefined;
}

/** Reads into `words` from `offset` on, where the twin or `NO_VALUE` must be already. Gives the position after it. */
export function readColumn(bytes: DataView, position: number, words: Uint32Array, offset: number): number {
  if (bytes.getUint8(position) === PACKED) return readPacked(bytes, position, words, offset);
  const end = position + RUNS_HEADER_BYTES + RUN_BYTES * bytes.getUint16(position + 1, true);
  for (let run = position + RUNS_HEADER_BYTES; run < end; run += RUN_BYTES) {
    const start = offset + bytes.getUint16(run, true);
    words.fill(bytes.getUint32(run + 4, true), start, start + bytes.getUint16(run + 2, true));
  }
  return end;
}

interface ValueRun {
  start: number;
  length: number;
}

/** The stretches of one value that differ from the twin, unless there are more than `most`. */
function runsOf(words: Uint32Array, twin: Uint32Array | undefined, most: number): ValueRun[] | undefined {
  const runs: ValueRun[] = [];
  for (let start = 0; start < words.length; start++) {
    if (words[start] === (twin ? twin[start] : NO_VALUE)) continue;
    let length = 1;
    while (start + length < words.length && words[start + length] === words[start]) length++;
    if (runs.push({ start, length }) > most) return undefined;
    start += length - 1;
  }
  return runs;
}

interface Packing {
  start: number;
  length: number;
  lowest: number;
  /** The low bits that all values share. Memory comes in pages, and replicas are whole numbers. */
  shift: number;
  /** The code with all of these bits set stands for `NO_VALUE`. */
  width: number;
}

function packingOf(words: Uint32Array): Packing {
  let start = 0;
  let end = words.length;
  while (start < end && words[start] === NO_VALUE) start++;
  while (start < end && words[end - 1] === NO_VALUE) end--;
  const first = words[start] ?? 0;
  let lowest = first;
  let highest = first;
  let differing = 0;
  for (let i = start; i < end; i++) {
    const word = words[i] as number;
    if (word === NO_VALUE) continue;
    if (word < lowest) lowest = word;
    if (word > highest) highest = word;
    differing |= word ^ first;
  }
  const shift = differing === 0 ? 0 : 31 - Math.clz32(differing & -differing);
  return { start, length: end - start, lowest, shift, width: 32 - Math.clz32(((highest - lowest) >>> shift) + 1) };
}

function codeBytes({ length, width }: Pick<Packing, "length" | "width">): number {
  return Math.ceil((length * width) / 8);
}

function writePacked(bytes: DataView, position: number, words: Uint32Array, packing: Packing): number {
  const { start, length, lowest, shift, width } = packing;
  bytes.setUint8(position, PACKED);
  bytes.setUint16(position + 1, start, true);
  bytes.setUint16(position + 3, length, true);
  bytes.setUint32(position + 5, lowest, true);
  bytes.setUint8(position + 9, shift);
  bytes.setUint8(position + 10, width);
  const codes = position + PACKED_HEADER_BYTES;
  const allSet = -1 >>> (32 - width);
  for (let i = 0; i < length; i++) {
    const word = words[start + i] as number;
    const code = word === NO_VALUE ? allSet : (word - lowest) >>> shift;
    const byte = codes + ((i * width) >> 3);
    const bit = (i * width) & 7;
    bytes.setUint32(byte, bytes.getUint8(byte) | (code << bit), true);
    // Two shifts, since JavaScript takes one of 32 bits for none.
    bytes.setUint8(byte + 4, (code >>> 1) >>> (31 - bit));
  }
  return codes + codeBytes(packing);
}

function readPacked(bytes: DataView, position: number, words: Uint32Array, offset: number): number {
  const start = offset + bytes.getUint16(position + 1, true);
  const length = bytes.getUint16(position + 3, true);
  const lowest = bytes.getInt32(position + 5, true);
  const shift = bytes.getUint8(position + 9);
  const width = bytes.getUint8(position + 10);
  const codes = position + PACKED_HEADER_BYTES;
  const allSet = (-1 >>> (32 - width)) | 0;
  // A code starts up to seven bits into its first byte.
  const mayTakeFiveBytes = 7 + width > 32;
  for (let i = start, end = start + length, bits = codes << 3; i < end; i++, bits += width) {
    const byte = bits >> 3;
    const bit = bits & 7;
    let code = bytes.getInt32(byte, true) >>> bit;
    if (mayTakeFiveBytes) code |= (bytes.getUint8(byte + 4) << 1) << (31 - bit);
    code &= allSet;
    words[i] = code === allSet ? NO_VALUE : (lowest + (code << shift)) | 0;
  }
  return codes + codeBytes({ length, width });
}
