// Times are Unix seconds and durations are seconds, unless a name says otherwise.
export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;
export const WEEK = 7 * DAY;
/** A step is the five minutes that end at a multiple of five minutes. */
export const STEP = 300;
export const STEPS_PER_DAY = DAY / STEP;

/** The time after `start`, up to and including `end`. */
export interface TimeRange {
  start: number;
  end: number;
}

export type Clock = () => number;
export const systemClock: Clock = () => Date.now() / 1000;

export function floorTo(time: number, unit: number): number {
  return Math.floor(time / unit) * unit;
}

export function ceilTo(time: number, unit: number): number {
  return Math.ceil(time / unit) * unit;
}

export function toIso(time: number): string {
  return new Date(Math.floor(time) * 1000).toISOString().replace(".000Z", "Z");
}

export function fromIso(text: string): number {
  return Date.parse(text) / 1000;
}

export function toWindow({ start, end }: TimeRange): { start: string; end: string } {
  return { start: toIso(start), end: toIso(end) };
}
