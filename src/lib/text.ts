import { roundTo } from "./rounding.ts";
import { DAY, HOUR, MINUTE, toIso } from "./time.ts";

/** `1 pod`, `1,200 pods` */
export function counted(count: number, noun: string): string {
  // Formatting by locale is slow, and a rationale counts many small things.
  const figure = Number.isInteger(count) && count < 1000 ? count : count.toLocaleString("en-US");
  return `${figure} ${noun}${count === 1 ? "" : "s"}`;
}

export function describePercent(share: number): string {
  const percent = share * 100;
  return `${roundTo(percent, percent < 10 || (percent > 99 && percent < 100) ? 1 : 0)}%`;
}

function inUnits(seconds: number): [count: number, unit: string] {
  if (seconds >= 2 * DAY) return [roundTo(seconds / DAY, 1), "day"];
  if (seconds >= 2 * HOUR) return [roundTo(seconds / HOUR, 1), "hour"];
  return seconds >= 3 * MINUTE ? [Math.round(seconds / MINUTE), "minute"] : [Math.round(seconds), "second"];
}

/** `7 days` */
export function describeDuration(seconds: number): string {
  return counted(...inUnits(seconds));
}

/** `7d` */
export function shortDuration(seconds: number): string {
  const [count, unit] = inUnits(seconds);
  return `${count}${unit[0]}`;
}

/** `2026-03-01` */
export function describeDay(time: number): string {
  return toIso(time).slice(0, 10);
}

/** Without line breaks, terminal controls or marks that turn the text's direction. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, " ");
}

/** Joins the parts that are there. */
export function sentences(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** `a, b and c` */
export function listed(names: readonly string[]): string {
  return new Intl.ListFormat("en-GB").format(names);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** As one word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w./=-]+$/.test(word) ? word : `'${oneLine(word).replaceAll("'", "'\\''")}'`;
}
