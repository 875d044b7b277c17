const CRC32C_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0x82f63b78 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

/** A growing buffer with the big-endian and variable-length encodings of Prometheus's files. */
export class ByteWriter {
  private buffer = Buffer.alloc(1 << 16);
  length = 0;

  /** Valid until the next write. */
  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  private reserve(count: number): void {
    if (this.length + count > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * (this.length + count));
  }

  uint8(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  uint32(value: number): void {
    this.reserve(4);
    this.length = this.buffer.writeUInt32BE(value, this.length);
  }

  uint64(value: number): void {
    this.uint32(Math.floor(value / 2 ** 32));
    this.uint32(value % 2 ** 32);
  }

  uvarint(value: number): void {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.uint8((rest % 128) | 128);
    this.uint8(rest);
  }

  varint(value: number): void {
    this.uvarint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** The bytes, after their count. */
  sized(bytes: Uint8Array): void {
    this.uvarint(bytes.length);
    this.raw(bytes);
  }

  alignTo(multiple: number): void {
    while (this.length % multiple) this.uint8(0);
  }

  /** Appends the CRC-32C of all that was written from `offset` on. */
  checksumFrom(offset: number): void {
    let crc = -1;
    for (let i = offset; i < this.length; i++) {
      crc = (CRC32C_TABLE[(crc ^ (this.buffer[i] ?? 0)) & 255] ?? 0) ^ (crc >>> 8);
    }
    this.uint32(~crc >>> 0);
  }

  /** Frames what `writeBody` writes with its length and checksum, and returns the frame's offset. */
  section(writeBody: () => void): number {
    const offset = this.length;
    this.uint32(0);
    writeBody();
    this.buffer.writeUInt32BE(this.length - offset - 4, offset);
    this.checksumFrom(offset + 4);
    return offset;
  }
}
