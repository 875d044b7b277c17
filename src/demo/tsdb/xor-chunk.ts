// Prometheus's XOR chunk: times as deltas of deltas, each value as its difference in bits from the last.

export const SAMPLES_PER_CHUNK = 120;

/** The values as pairs of 32-bit words, low word first, with each NaN turned into the staleness marker. */
export function valueWords(values: Float64Array): Int32Array {
  const words = new Int32Array(values.slice().buffer);
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) words.set([2, 0x7ff00000], 2 * i);
  }
  return words;
}

function trailingZeros(word: number): number {
  return 31 - Math.clz32(word & -word);
}

export class XorChunkEncoder {
  private readonly buffer = new Uint8Array(4096);
  private length = 0;
  private pending = 0;
  private pendingBits = 0;

  /** Encodes the samples from index `from` up to `to`. The result is valid until the next call. */
  encode(timesMs: Float64Array, words: Int32Array, from: number, to: number): Uint8Array {
    this.length = 0;
    this.pendingBits = 0;
    let time = timesMs[from] ?? 0;
    let low = words[2 * from] ?? 0;
    let high = words[2 * from + 1] ?? 0;
    this.bits(to - from, 16);
    this.uvarint(2 * time);
    this.wordBits(high, low, 0, 64);

    let delta = 0;
    let leading = 255;
    let trailing = 0;
    for (let i = from + 1; i < to; i++) {
      const nextDelta = (timesMs[i] ?? 0) - time;
      if (i === from + 1) this.uvarint(nextDelta);
      else this.deltaOfDelta((nextDelta - delta) | 0);
      delta = nextDelta;
      time += delta;

      const lowChange = (words[2 * i] ?? 0) ^ low;
      const highChange = (words[2 * i + 1] ?? 0) ^ high;
      low ^= lowChange;
      high ^= highChange;
      if ((highChange | lowChange) === 0) {
        this.bits(0, 1);
        continue;
      }
      const zerosBefore = Math.min(31, Math.clz32(highChange));
      const zerosAfter = lowChange ? trailingZeros(lowChange) : 32 + trailingZeros(highChange);
      if (zerosBefore >= leading && zerosAfter >= trailing) {
        this.bits(0b10, 2);
      } else {
        leading = zerosBefore;
        trailing = zerosAfter;
        this.bits(0b11, 2);
        this.bits(leading, 5);
        this.bits(64 - leading - trailing, 6);
      }
      this.wordBits(highChange, lowChange, trailing, 64 - leading - trailing);
    }
    if (this.pendingBits) this.bits(0, 8 - this.pendingBits);
    return this.buffer.subarray(0, this.length);
  }

  private deltaOfDelta(value: number): void {
    if (value === 0) {
      this.bits(0, 1);
    } else if (value > -(2 ** 13) && value <= 2 ** 13) {
      this.bits(0b10, 2);
      this.bits(value, 14);
    } else if (value > -(2 ** 16) && value <= 2 ** 16) {
      this.bits(0b110, 3);
      this.bits(value, 17);
    } else if (value > -(2 ** 19) && value <= 2 ** 19) {
      this.bits(0b1110, 4);
      this.bits(value, 20);
    } else {
      this.bits(0b1111, 4);
      this.wordBits(value >> 31, value, 0, 64);
    }
  }

  /** The lowest `count` bits of `value`, up to 32. */
  private bits(value: number, count: number): void {
    if (count > 24) {
      this.bits(value >>> 16, count - 16);
      this.bits(value, 16);
      return;
    }
    this.pending = (this.pending << count) | (value & ((1 << count) - 1));
    this.pendingBits += count;
    while (this.pendingBits >= 8) {
      this.pendingBits -= 8;
      this.buffer[this.length++] = this.pending >>> this.pendingBits;
    }
  }

  /** `count` bits of a 64-bit word, after dropping its lowest `skip`. */
  private wordBits(high: number, low: number, skip: number, count: number): void {
    const fromLow = Math.min(count, Math.max(0, 32 - skip));
    if (count > fromLow) this.bits(high >>> Math.max(0, skip - 32), count - fromLow);
    if (fromLow > 0) this.bits(low >>> skip, fromLow);
  }

  private uvarint(value: number): void {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.bits((rest % 128) | 128, 8);
    this.bits(rest, 8);
  }
}
