import { floorTo, type TimeRange } from "./time.ts";

/** Sorted, with ranges that touch or overlap joined. */
export function mergeRanges(ranges: readonly TimeRange[]): TimeRange[] {
  const merged: TimeRange[] = [];
  for (const { start, end } of ranges.filter((range) => range.end > range.start).sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

export function subtractRanges(wanted: TimeRange, covered: readonly TimeRange[]): TimeRange[] {
  const gaps: TimeRange[] = [];
  let start = wanted.start;
  for (const range of mergeRanges(covered)) {
    gaps.push({ start, end: Math.min(range.start, wanted.end) });
    start = Math.max(start, range.end);
  }
  return mergeRanges([...gaps, { start, end: wanted.end }]);
}

/** Cuts at every multiple of `unit`. */
export function splitRange({ start, end }: TimeRange, unit: number): TimeRange[] {
  const pieces: TimeRange[] = [];
  for (let from = start; from < end; from = floorTo(from, unit) + unit) {
    pieces.push({ start: from, end: Math.min(end, floorTo(from, unit) + unit) });
  }
  return pieces;
}

/** The multiples of `unit` after the range's start, up to and including its end. */
export function multiplesIn({ start, end }: TimeRange, unit: number): number[] {
  const first = floorTo(start, unit) + unit;
  return Array.from({ length: Math.max(0, (floorTo(end, unit) - first) / unit + 1) }, (_, i) => first + i * unit);
}
