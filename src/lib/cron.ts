import { createTask, parse, validate } from "node-cron";
import { DAY, HOUR, MINUTE } from "./time.ts";

interface Schedule {
  schedule: string;
  timeZone: string;
}

/** A fifth Monday in February can take this long to come round. */
const LONGEST_GAP = 41 * 366 * DAY;

export function isSchedule(schedule: string): boolean {
  return lastDue({ schedule, timeZone: "UTC" }, Date.now() / 1000) > 0;
}

export function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** The last scheduled time at or before `now`, or 0. node-cron only looks ahead, so this walks back through the days. */
export function lastDue({ schedule, timeZone }: Schedule, now: number): number {
  const expressions = expressionsOf(schedule);
  if (!expressions[0]) return 0;
  const { hour, minute } = parse(expressions[0]);
  const times = hour.flatMap((h) => minute.map((m) => h * HOUR + m * MINUTE));
  // The tasks never start. They match wall-clock times written as UTC, where no hour is skipped or repeated.
  const tasks = expressions.map((expression) => createTask(expression, () => {}, { timezone: "UTC" }));
  const offsetAt = utcOffsetIn(timeZone);
  try {
    for (let day = Math.floor((now + offsetAt(now)) / DAY) * DAY; day > now - LONGEST_GAP; day -= DAY) {
      if (!tasks.some((task) => task.match(new Date((day + (times[0] ?? 0)) * 1000)))) continue;
      // The old offset puts a skipped time after the change of clocks, and a repeated one at its first occurrence.
      const [before, after] = [offsetAt(day - DAY), offsetAt(day + 2 * DAY)];
      const instantOf = (wall: number): number =>
        before !== after && offsetAt(wall - before) === after && offsetAt(wall - after) === after
          ? wall - after
          : wall - before;
      const past = times.map((time) => instantOf(day + time)).filter((instant) => instant <= now);
      if (past.length > 0) return Math.max(...past);
    }
    return 0;
  } finally {
    for (const task of tasks) task.destroy();
  }
}

/** In cron, a day of the month and a day of the week are alternatives. node-cron wants both, so each gets an expression. */
function expressionsOf(schedule: string): string[] {
  const fields = schedule.trim().split(/\s+/);
  if (fields.length !== 5) return fields.length === 1 ? fields.filter(validate) : [];
  const [minute, hour, day = "", month, weekday = ""] = fields;
  const days = (ofMonth: string, ofWeek: string): string =>
    `${minute} ${hour} ${ofMonth} ${month} ${ofWeek.replace(/#L/gi, "L")}`;
  if ([day, weekday].some((field) => /^[*?]$/.test(field))) return [days(day, weekday)].filter(validate);
  // 30 February never comes, but the weekdays still do.
  const isValid = validate(`0 0 ${day} * *`) && validate(days("*", weekday));
  return isValid ? [days(day, "*"), days("*", weekday)].filter(validate) : [];
}

function utcOffsetIn(timeZone: string): (at: number) => number {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  return (at) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(at * 1000)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  };
}
