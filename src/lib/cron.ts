import { Cron } from "croner";

interface Schedule {
  schedule: string;
  timeZone: string;
}

function cronOf({ schedule, timeZone }: Schedule): Cron {
  return new Cron(schedule, { timezone: timeZone, mode: "5-part" });
}

export function isSchedule(schedule: string): boolean {
  try {
    const cron = cronOf({ schedule, timeZone: "UTC" });
    // Croner also takes a single date, and a day that never comes.
    return cron.getOnce() === null && cron.nextRun() !== null;
  } catch {
    return false;
  }
}

export function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** The last scheduled time at or before `now`. */
export function lastDue(schedule: Schedule, now: number): number {
  const [due] = cronOf(schedule).previousRuns(1, new Date((Math.floor(now) + 1) * 1000));
  return (due?.getTime() ?? 0) / 1000;
}
