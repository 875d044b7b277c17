import type { StepColumn } from "../analyzer/input.ts";

/** Each series starts this many steps before its piece, so that the piece's first points can be told steady. */
export const LEAD_STEPS = 2;
/** With more replicas than this, a step's value is the p90 replica's. */
export const MANY_REPLICAS = 10;

/** One container of one pod. There are several series after a restart, or where it was scraped twice. */
export interface PodSeries {
  cpu: { rate: Float64Array; slope?: Float64Array | undefined }[];
  memory: Float64Array[];
}

/** The larger of two values, either of which may be missing. */
export function larger(a: number, b: number): number {
  return b > a || Number.isNaN(a) ? b : a;
}

/** One column: takes each pod's value at a step, and gives the value that stands for all of them. */
class Replicas {
  readonly #busiest: Float64Array;
  readonly #all: number[][] | undefined;

  constructor(stepCount: number, mayBeMany: boolean) {
    this.#busiest = new Float64Array(stepCount).fill(Number.NaN);
    this.#all = mayBeMany ? Array.from({ length: stepCount }, () => []) : undefined;
  }

  add(step: number, value: number): void {
    if (Number.isNaN(value)) return;
    this.#busiest[step] = larger(this.#busiest[step] as number, value);
    this.#all?.[step]?.push(value);
  }

  result(): Float64Array {
    this.#all?.forEach((values, step) => {
      if (values.length > MANY_REPLICAS) this.#busiest[step] = p90(values);
    });
    return this.#busiest;
  }
}

function p90(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  const rank = 0.9 * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(rank)] as number, sorted[Math.ceil(rank)] as number];
  return below + (above - below) * (rank - Math.floor(rank));
}

/** Folds a unit's pods into one value a step, exactly as the `check-*` queries do. NaN where no pod reported. */
export function foldPods(
  pods: readonly PodSeries[],
  stepCount: number,
  alwaysBusiest: boolean,
): Record<StepColumn, Float64Array> {
  const mayBeMany = !alwaysBusiest && pods.length > MANY_REPLICAS;
  const column = (): Replicas => new Replicas(stepCount, mayBeMany);
  const [cpuSteady, cpuAll, memorySteady, memoryAll] = [column(), column(), column(), column()];
  const memoryPeak = new Replicas(stepCount, false);
  const blank = (): Float64Array => new Float64Array(stepCount).fill(Number.NaN);
  const sums = { cpuSum: blank(), memorySum: blank(), replicas: blank(), continuing: blank(), starts: blank() };

  for (const pod of pods) {
    let ranBefore = reports(pod, LEAD_STEPS - 1);
    for (let step = 0; step < stepCount; step++) {
      const now = step + LEAD_STEPS;
      if (!reports(pod, now)) {
        ranBefore = false;
        continue;
      }
      let [rate, steadyRate, runningRate] = [Number.NaN, Number.NaN, Number.NaN];
      for (const series of pod.cpu) {
        const value = series.rate[now] as number;
        if (Number.isNaN(value)) continue;
        const steady = !Number.isNaN(series.rate[step]);
        rate = larger(rate, value);
        if (steady) steadyRate = larger(steadyRate, value);
        runningRate = larger(runningRate, steady ? value : larger(value, series.slope?.[now] ?? value));
      }
      let [memory, steadyMemory, started] = [Number.NaN, Number.NaN, 0];
      for (const series of pod.memory) {
        const value = series[now] as number;
        if (Number.isNaN(value)) continue;
        memory = larger(memory, value);
        if (!Number.isNaN(series[step])) steadyMemory = larger(steadyMemory, value);
        else if (Number.isNaN(series[now - 1])) started = 1;
      }
      cpuSteady.add(step, steadyRate);
      cpuAll.add(step, runningRate);
      memorySteady.add(step, steadyMemory);
      memoryAll.add(step, memory);
      memoryPeak.add(step, memory);
      addTo(sums.cpuSum, step, rate);
      addTo(sums.memorySum, step, memory);
      addTo(sums.replicas, step, 1);
      addTo(sums.continuing, step, Number(ranBefore));
      addTo(sums.starts, step, started);
      ranBefore = true;
    }
  }
  return {
    cpuSteady: cpuSteady.result(),
    cpuAll: cpuAll.result(),
    memorySteady: memorySteady.result(),
    memoryAll: memoryAll.result(),
    memoryPeak: memoryPeak.result(),
    ...sums,
  };
}

function reports(pod: PodSeries, index: number): boolean {
  for (const series of pod.memory) if (!Number.isNaN(series[index])) return true;
  for (const series of pod.cpu) if (!Number.isNaN(series.rate[index])) return true;
  return false;
}

function addTo(sums: Float64Array, index: number, value: number): void {
  if (!Number.isNaN(value)) sums[index] = (sums[index] || 0) + value;
}

/** The highest value at each index. `series` must not be empty. */
export function maxAcross(series: readonly Float64Array[]): Float64Array {
  return series.reduce((max, values) => max.map((value, i) => larger(value, values[i] as number)));
}

/** The sum at each index, or NaN where none has a value. `series` must not be empty. */
export function sumAcross(series: readonly Float64Array[]): Float64Array {
  const sums = new Float64Array(series[0]?.length ?? 0).fill(Number.NaN);
  for (const values of series) for (let i = 0; i < values.length; i++) addTo(sums, i, values[i] as number);
  return sums;
}
