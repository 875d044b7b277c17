import { describeBytes, describeCores } from "../kubernetes/quantity.ts";
import type { Recommendation } from "./recommendation.ts";

export interface ObservedFigure {
  name: string;
  value: string;
  query: string;
}

/** The figures that the advice rests on, for reading, each with the PromQL that gives it. */
export function observedFigures({ observed, queries, limitBasis }: Recommendation): ObservedFigure[] {
  const figures: [string, number | null, (value: number) => string, string][] = [
    ["CPU p90", observed.cpuP90Cores, describeCores, queries.cpuP90Cores],
    ["Memory p90", observed.memoryP90Bytes, describeBytes, queries.memoryP90Bytes],
    ["Memory peak", observed.memoryPeakBytes, describeBytes, queries.memoryPeakBytes],
  ];
  if (limitBasis.peakBytes !== observed.memoryPeakBytes) {
    figures.push([`Memory peak of ${limitBasis.days} days`, limitBasis.peakBytes, describeBytes, limitBasis.query]);
  }
  return figures.map(([name, value, describe, query]) => ({
    name,
    value: value === null ? "no samples" : describe(value),
    query,
  }));
}
