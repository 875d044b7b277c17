// Columns hold NaN for a step with no sample. Every comparison with NaN is false, which the loops rely on.
import { getOrAdd } from "./collections.ts";

export function countOf(column: Float32Array): number {
  let count = 0;
  for (let i = 0; i < column.length; i++) if (!Number.isNaN(column[i])) count++;
  return count;
}

export function maxOf(...columns: Float32Array[]): number | null {
  let max = -1;
  for (const column of columns) {
    for (let i = 0; i < column.length; i++) if (valueAt(column, i) > max) max = valueAt(column, i);
  }
  return max < 0 ? null : max;
}

export function valueAt(column: Float32Array, index: number): number {
  return column[index] ?? Number.NaN;
}

export function sum<T>(items: readonly T[], read: (item: T) => number): number {
  return items.reduce((total, item) => total + read(item), 0);
}

/** The samples of a column. Percentiles are found by selection, which takes a fraction of a sort's time. */
export class Distribution {
  private readonly known = new Map<number, number>();

  private constructor(
    private readonly samples: Float32Array,
    readonly max: number,
  ) {}

  static of(values: Float32Array | readonly number[]): Distribution | null {
    const samples = new Float32Array(values);
    let count = 0;
    let max = Number.NEGATIVE_INFINITY;
    for (let i = 0; i < samples.length; i++) {
      const value = valueAt(samples, i);
      if (value > max) max = value;
      if (!Number.isNaN(value)) samples[count++] = value;
    }
    return count === 0 ? null : new Distribution(samples.subarray(0, count), max);
  }

  get count(): number {
    return this.samples.length;
  }

  get median(): number {
    return this.percentile(50);
  }

  /** Interpolates between ranks, as PromQL's `quantile_over_time` does. */
  percentile(percent: number): number {
    return getOrAdd(this.known, percent, () => {
      const rank = (percent / 100) * (this.count - 1);
      const index = Math.floor(rank);
      const below = select(this.samples, index);
      return rank === index ? below : below + (lowOf(this.samples.subarray(index + 1)) - below) * (rank - index);
    });
  }
}

/** Quickselect: gives the value of this rank, and leaves none that is lower after it. */
function select(samples: Float32Array, rank: number): number {
  let left = 0;
  let right = samples.length - 1;
  while (left < right) {
    const pivot = samples[(left + right) >> 1] as number;
    let i = left;
    let j = right;
    while (i <= j) {
      while ((samples[i] as number) < pivot) i++;
      while ((samples[j] as number) > pivot) j--;
      if (i > j) break;
      const held = samples[i] as number;
      samples[i++] = samples[j] as number;
      samples[j--] = held;
    }
    if (rank >= i) left = i;
    else if (rank <= j) right = j;
    else break;
  }
  return valueAt(samples, rank);
}

/** NaN if the column has no sample. */
export function lowOf(column: Float32Array): number {
  let low = Number.POSITIVE_INFINITY;
  for (let i = 0; i < column.length; i++) if (valueAt(column, i) < low) low = valueAt(column, i);
  return Number.isFinite(low) ? low : Number.NaN;
}

/** `null` if the column has no sample, and 0 if it has fewer than `n`. */
export function nthHighest(column: Float32Array, n: number): number | null {
  const highest = new Float32Array(n);
  let seen = false;
  for (let i = 0; i < column.length; i++) {
    const value = valueAt(column, i);
    seen ||= !Number.isNaN(value);
    if (!(value > valueAt(highest, n - 1))) continue;
    let place = n - 1;
    for (; place > 0 && value > valueAt(highest, place - 1); place--) highest[place] = valueAt(highest, place - 1);
    highest[place] = value;
  }
  return seen ? valueAt(highest, n - 1) : null;
}

/** Runs of `size` steps, oldest first, counted back from the end; the first may be shorter. */
export function blocksOf(column: Float32Array, size: number): Float32Array[] {
  const blocks: Float32Array[] = [];
  for (let end = column.length; end > 0; end -= size) blocks.push(column.subarray(Math.max(0, end - size), end));
  return blocks.reverse();
}

export function isSample(value: number): boolean {
  return !Number.isNaN(value);
}

export function sumOf(column: Float32Array): number {
  let total = 0;
  for (let i = 0; i < column.length; i++) total += column[i] || 0;
  return total;
}
