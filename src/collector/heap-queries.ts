import type { HeapFigure, HeapSeries } from "../model/runtimes.ts";
import { joinMatchers, matcher } from "../prometheus/promql.ts";
import type { Query } from "./reader.ts";

/** A series with one of these was passed on by a collector, whose pod it names. */
export const RELAYED_LABELS = ["exported_job", "exported_instance", "exported_pod", "exported_namespace"];

/** In queries/heap-floor.promql. */
export const MOST_SELECTORS = 3;

/** What is read of a heap for each hour: the figure, and how its samples become one value. */
export const HEAP_READINGS = {
  live: ["live", "max_over_time"],
  floor: ["used", "min_over_time"],
  used: ["used", "max_over_time"],
  size: ["size", "max_over_time"],
  ceiling: ["ceiling", "max_over_time"],
  gcShare: ["gcSeconds", "rate"],
} as const satisfies Record<string, [HeapFigure, string]>;

export type HeapReading = keyof typeof HEAP_READINGS;

/** The series' value now or, for a reading, in each hour. */
export function heapQuery(
  { metric, except = {}, parts = [] }: HeapSeries,
  reading?: HeapReading,
): Required<Pick<Query, "file" | "metric" | "matchers" | "slots">> {
  const own = Object.entries(except).map(([label, pattern]) => matcher(label, "!~", pattern));
  const slots = { parts: parts.join(", ") };
  if (!reading) return { file: "heap-now", metric, matchers: joinMatchers(...own), slots };
  const matchers = joinMatchers(...own, ...RELAYED_LABELS.map((label) => matcher(label, "=", "")));
  const file = reading === "floor" ? "heap-floor" : "heap-figure";
  return { file, metric, matchers, slots: { ...slots, overTime: HEAP_READINGS[reading][1] } };
}
