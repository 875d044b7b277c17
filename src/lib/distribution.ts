import { getOrAdd } from "./collections.ts";
import { isSample, valueAt } from "./statistics.ts";

/** A bin's number must fit a byte. The first is for the steps with no sample, and the last for the maximum. */
const MOST_BINS = 254;
const SAMPLES_IN_A_BIN = 8;

/** The samples of a column. A histogram tells where a percentile lies, so that only the samples near it are sorted. */
export class Distribution {
  private readonly known = new Map<number, number>();
  private histogram: Histogram | undefined;

  private constructor(
    private readonly column: Float32Array,
    readonly count: number,
    private readonly min: number,
    readonly max: number,
  ) {}

  /** It keeps the column, which must not change. */
  static of(values: Float32Array | readonly number[]): Distribution | null {
    const column = values instanceof Float32Array ? values : new Float32Array(values);
    let count = 0;
    let min = Number.POSITIVE_INFINITY;
    let max = Number.NEGATIVE_INFINITY;
    for (let i = 0; i < column.length; i++) {
      const value = column[i] as number;
      if (value < min) min = value;
      if (value > max) max = value;
      if (isSample(value)) count++;
    }
    return count === 0 ? null : new Distribution(column, count, min, max);
  }

  get median(): number {
    return this.percentile(50);
  }

  /** Interpolates between ranks, as PromQL's `quantile_over_time` does. */
  percentile(percent: number): number {
    if (this.min === this.max) return this.max;
    return getOrAdd(this.known, percent, () => {
      const rank = (percent / 100) * (this.count - 1);
      const index = Math.floor(rank);
      this.histogram ??= histogramOf(this.column, this.count, this.min, this.max);
      const { bins, counts } = this.histogram;
      const near: number[] = [];
      let before = 0;
      for (let bin = 1; before + near.length <= Math.ceil(rank) && bin < counts.length; bin++) {
        const count = counts[bin] as number;
        if (before + count <= index && near.length === 0) before += count;
        else for (let i = bins.indexOf(bin); i >= 0; i = bins.indexOf(bin, i + 1)) near.push(valueAt(this.column, i));
      }
      const sorted = new Float32Array(near).sort();
      const below = valueAt(sorted, index - before);
      return rank === index ? below : below + (valueAt(sorted, index - before + 1) - below) * (rank - index);
    });
  }
}

interface Histogram {
  /** The bin of each step. A buffer finds a byte many times faster than a loop does. */
  bins: Buffer;
  counts: number[];
}

function histogramOf(column: Float32Array, count: number, min: number, max: number): Histogram {
  const binCount = Math.min(MOST_BINS, Math.floor(count / SAMPLES_IN_A_BIN));
  const bins = Buffer.allocUnsafe(column.length);
  // The plus lets V8 keep the number in a register, which halves the time.
  const [origin, binsPerUnit] = [+min, binCount / (max - min)];
  // A byte takes NaN as zero.
  if (Number.isFinite(max - min))
    for (let i = 0; i < column.length; i++) bins[i] = ((column[i] as number) - origin) * binsPerUnit + 1;
  else for (let i = 0; i < column.length; i++) bins[i] = Number(isSample(column[i] as number));
  const counts = new Array<number>(binCount + 2).fill(0);
  for (let i = 0; i < bins.length; i++) (counts[bins[i] as number] as number)++;
  return { bins, counts };
}
