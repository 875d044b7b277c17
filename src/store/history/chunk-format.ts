// A stored chunk starts with the count and the numbers of its columns, and each column follows.
import { sum } from "../../lib/statistics.ts";
import { STEPS_PER_DAY } from "../../lib/time.ts";
import { type Chunk, COLUMN_NUMBERS, lengthOf } from "./chunk.ts";
import { readCompressedChunk } from "./compressed-chunk.ts";
import { mostBytesOf, NO_VALUE, readColumn, SLACK_BYTES, twinAt, writeColumn } from "./packed-column.ts";

export const CHUNK_VERSION = 3;

/** Each of these mostly equals a column that comes before it, and is stored as where it differs. */
const TWINS = new Map([
  [COLUMN_NUMBERS.cpuSteady, COLUMN_NUMBERS.cpuAll],
  [COLUMN_NUMBERS.cpuSum, COLUMN_NUMBERS.cpuAll],
  [COLUMN_NUMBERS.memoryAll, COLUMN_NUMBERS.memoryPeak],
  [COLUMN_NUMBERS.memorySteady, COLUMN_NUMBERS.memoryAll],
  [COLUMN_NUMBERS.memorySum, COLUMN_NUMBERS.memoryPeak],
  [COLUMN_NUMBERS.continuing, COLUMN_NUMBERS.replicas],
]);

/** Version 1 has no list, and always these. */
const VERSION_1_COLUMNS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 128, 129, 130, 131, 132];

export interface StoredChunk {
  version: number;
  data: Buffer;
}

/** With room for every column that a byte can number. */
const scratch = Buffer.alloc(256 * (1 + mostBytesOf(STEPS_PER_DAY)));

export function encodeChunk(chunk: Chunk): Buffer {
  const columns = [...chunk.keys()].sort((a, b) => a - b);
  const data = scratch.subarray(0, 1 + sum(columns, (column) => 1 + mostBytesOf(lengthOf(column))) + SLACK_BYTES);
  data.fill(0).set([columns.length, ...columns]);
  const bytes = viewOf(data);
  const written = new Map<number | undefined, { column: number; words: Uint32Array }>();
  let position = 1 + columns.length;
  for (const column of columns) {
    const words = wordsOf(chunk.get(column) as Float32Array);
    position = writeColumn(bytes, position, words, written.get(TWINS.get(column)));
    written.set(column, { column, words });
  }
  return Buffer.from(data.subarray(0, position + SLACK_BYTES));
}

/** NaN has many patterns of bits, and the format knows one. It is put in place of the others. */
function wordsOf(values: Float32Array): Uint32Array {
  const words = new Uint32Array(values.buffer, values.byteOffset, values.length);
  for (let i = 0; i < values.length; i++) if (Number.isNaN(values[i])) words[i] = NO_VALUE;
  return words;
}

function viewOf(data: Buffer): DataView {
  return new DataView(data.buffer, data.byteOffset, data.length);
}

export function columnsIn({ version, data }: StoredChunk): ArrayLike<number> & Iterable<number> {
  if (version > CHUNK_VERSION) throw new Error(`The store holds a timeline of unknown version ${version}.`);
  return version === 1 ? VERSION_1_COLUMNS : data.subarray(1, 1 + (data[0] ?? 0));
}

const NO_VALUE_BYTES = new Uint8Array(Uint32Array.of(NO_VALUE).buffer);

/** Memory to read chunks into. A buffer fills itself by copying, which is quicker. */
export function emptyWords(length: number): Uint32Array {
  return new Uint32Array(Buffer.allocUnsafeSlow(4 * length).fill(NO_VALUE_BYTES).buffer);
}

/** Puts each column into `emptyWords` at its offset, so that the days of a timeline need no copying. */
export function readChunk(stored: StoredChunk, words: Uint32Array, offsetOf: (column: number) => number): void {
  const { version, data } = stored;
  const columns = columnsIn(stored);
  let position = version === 1 ? 0 : 1 + columns.length;
  if (version < 3) {
    readCompressedChunk(data.subarray(position), [...columns], words, offsetOf);
    return;
  }
  const bytes = viewOf(data);
  for (const column of columns) {
    const [offset, twin] = [offsetOf(column), twinAt(bytes, position)];
    if (twin !== undefined) words.copyWithin(offset, offsetOf(twin), offsetOf(twin) + lengthOf(twin));
    position = readColumn(bytes, position, words, offset);
  }
}

export function decodeChunk(stored: StoredChunk): Chunk {
  const offsets = new Map<number, number>();
  let length = 0;
  for (const column of columnsIn(stored)) {
    offsets.set(column, length);
    length += lengthOf(column);
  }
  const words = emptyWords(length);
  readChunk(stored, words, (column) => offsets.get(column) as number);
  const chunk: Chunk = new Map();
  for (const [column, offset] of offsets)
    chunk.set(column, new Float32Array(words.buffer, 4 * offset, lengthOf(column)));
  return chunk;
}
