// Columns hold NaN for a step with no sample. Every comparison with NaN is false, which the loops rely on.

export function countOf(column: Float32Array): number {
  let count = 0;
  for (let i = 0; i < column.length; i++) if (!Number.isNaN(column[i])) count++;
  return count;
}

export function maxOf(...columns: Float32Array[]): number | null {
  let max = -1;
  for (const column of columns) {
    for (let i = 0; i < column.length; i++) if ((column[i] as number) > max) max = column[i] as number;
  }
  return max < 0 ? null : max;
}

/** With `column[index] ?? NaN`, V8 allocates each value once any caller has read past the end. */
export function valueAt(column: Float32Array, index: number): number {
  return index >= 0 && index < column.length ? (column[index] as number) : Number.NaN;
}

export function sum<T>(items: readonly T[], read: (item: T) => number): number {
  return items.reduce((total, item) => total + read(item), 0);
}

/** The places at which a column has a sample, or one above `floor`. */
export function placesAbove(column: Float32Array, floor = Number.NEGATIVE_INFINITY): number[] {
  const places: number[] = [];
  for (let i = 0; i < column.length; i++) if ((column[i] as number) > floor) places.push(i);
  return places;
}

/** NaN if the column has no sample. */
export function lowOf(column: Float32Array): number {
  let low = Number.POSITIVE_INFINITY;
  for (let i = 0; i < column.length; i++) if ((column[i] as number) < low) low = column[i] as number;
  return Number.isFinite(low) ? low : Number.NaN;
}

const STRIDE = 8;

/** `null` if the column has no sample, and 0 if it has fewer than `n`. */
export function nthHighest(column: Float32Array, n: number): number | null {
  const highest = new Float32Array(n);
  let least = 0;
  // In strides, since each value of a slow rise would otherwise be a new highest.
  for (let first = 0; first < STRIDE; first++) {
    for (let i = first; i < column.length; i += STRIDE) {
      const value = column[i] as number;
      if (!(value > least)) continue;
      let place = n - 1;
      for (; place > 0 && value > (highest[place - 1] as number); place--)
        highest[place] = highest[place - 1] as number;
      highest[place] = value;
      least = highest[n - 1] as number;
    }
  }
  return least > 0 || column.some(isSample) ? least : null;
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
  for (let i = 0; i < column.length; i++) if (isSample(column[i] as number)) total += column[i] as number;
  return total;
}
