// Columns hold NaN for a step with no sample. Every comparison with NaN is false, which the loops rely on.

export function countOf(column: Float32Array): number {
  let count = 0;
  for (let i = 0; i < column.length; i++) if (!Number.isNaN(column[i])) count++;
  return count;
}

export function maxOf(column: Float32Array): number | null {
  let max = -1;
  for (let i = 0; i < column.length; i++) if (valueAt(column, i) > max) max = valueAt(column, i);
  return max < 0 ? null : max;
}

export function valueAt(column: Float32Array, index: number): number {
  return column[index] ?? Number.NaN;
}

export function sum<T>(items: readonly T[], read: (item: T) => number): number {
  return items.reduce((total, item) => total + read(item), 0);
}

/** The samples of a column, sorted once for any number of percentiles. */
export class Distribution {
  private readonly sorted: Float32Array;

  private constructor(sorted: Float32Array) {
    this.sorted = sorted;
  }

  static of(values: ArrayLike<number>): Distribution | null {
    const samples = new Float32Array(values.length);
    let count = 0;
    for (let i = 0; i < values.length; i++) {
      const value = values[i] ?? Number.NaN;
      if (!Number.isNaN(value)) samples[count++] = value;
    }
    return count === 0 ? null : new Distribution(samples.subarray(0, count).sort());
  }

  get count(): number {
    return this.sorted.length;
  }

  get median(): number {
    return this.percentile(50);
  }

  get max(): number {
    return this.percentile(100);
  }

  /** Interpolates between ranks, as PromQL's `quantile_over_time` does. */
  percentile(percent: number): number {
    const rank = (percent / 100) * (this.count - 1);
    const below = valueAt(this.sorted, Math.floor(rank));
    return below + (valueAt(this.sorted, Math.ceil(rank)) - below) * (rank - Math.floor(rank));
  }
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
