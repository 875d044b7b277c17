// The driver reads results only as text, and making and reading the hex of a chunk took longer than finding it.
// COPY gives them as bytes, in the format under "Binary Format" in Postgres's manual of that command.
import { type RawBuilder, sql } from "kysely";
import type { Database } from "./database.ts";

/** The signature, the flags, and the length of an extension that follows. */
const HEADER_BYTES = 19;
const END_MARK = -1;

/** Reads the fields of one row in their order. Each gives `null` for a null. */
export class BinaryRow {
  readonly #bytes: Buffer;
  #start: number;
  #end: number;

  constructor(bytes: Buffer, firstField: number) {
    this.#bytes = bytes;
    this.#start = firstField;
    this.#end = firstField;
  }

  /** A `smallint` or an `integer`. */
  integer(): number | null {
    return this.#next() ? this.#bytes.readIntBE(this.#start, this.#end - this.#start) : null;
  }

  float8(): number | null {
    return this.#next() ? this.#bytes.readDoubleBE(this.#start) : null;
  }

  text(): string | null {
    return this.#next() ? this.#bytes.toString("utf8", this.#start, this.#end) : null;
  }

  bytea(): Buffer | null {
    return this.#next() ? this.#bytes.subarray(this.#start, this.#end) : null;
  }

  #next(): boolean {
    const length = this.#bytes.readInt32BE(this.#end);
    this.#start = this.#end + 4;
    this.#end = this.#start + Math.max(0, length);
    return length >= 0;
  }
}

/** COPY takes no parameters, so `select` can have only literals. */
export async function selectBinary<Row>(
  db: Database,
  select: RawBuilder<unknown>,
  read: (row: BinaryRow) => Row,
): Promise<Row[]> {
  const copied = await sql<Buffer>`copy (${select}) to stdout (format binary)`.execute(db);
  const rows: Row[] = [];
  // Each message is one row, and the first also has the header.
  for (const [i, message] of copied.rows.entries()) {
    const start = i === 0 ? HEADER_BYTES + message.readInt32BE(HEADER_BYTES - 4) : 0;
    if (message.readInt16BE(start) !== END_MARK) rows.push(read(new BinaryRow(message, start + 2)));
  }
  return rows;
}
