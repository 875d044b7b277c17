import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/lib/time.ts";
import { isDue, nextRunAt } from "../../src/service/schedule.ts";

const NOON = 20_000 * DAY + 12 * HOUR;
const ran = (finishedAt, more = {}) => ({
  running: false,
  requested: false,
  failures: 0,
  startedAt: finishedAt - 5,
  finishedAt,
  settingsHash: "a",
  ...more,
});
const minutesToNext = (run, now = run.finishedAt) => (nextRunAt(run, now, HOUR) - now) / MINUTE;

test("runs fall a minute after each hour", () => {
  expect(minutesToNext(ran(NOON + 20 * MINUTE))).toBe(41);
  expect(minutesToNext(ran(NOON + MINUTE))).toBe(60);
});

test("a failed run is retried sooner, backing off to ten minutes", () => {
  expect([1, 2, 3, 4, 5, 5000].map((failures) => minutesToNext(ran(NOON + MINUTE, { failures })))).toEqual([
    1, 2, 4, 8, 10, 10,
  ]);
});

test("a run is due after downtime, a request, a death, or a clock that was set back", () => {
  const now = NOON + 10 * MINUTE;
  expect(isDue(ran(now), now, HOUR, undefined)).toBe(false);
  for (const run of [ran(now - 3 * DAY), ran(now, { requested: true }), ran(now, { running: true }), ran(now + DAY)]) {
    expect(isDue(run, now, HOUR, undefined)).toBe(true);
  }
});

test("a new process collects, unless a replica with its settings just has", () => {
  const due = (run) => isDue(run, NOON + 600, HOUR, { startedAt: NOON + 500, settingsHash: "a" });
  expect([ran(NOON + 400), ran(NOON + 550), ran(NOON + 550, { settingsHash: "b" })].map(due)).toEqual([
    true,
    false,
    true,
  ]);
});
