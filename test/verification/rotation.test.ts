import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, WEEK } from "../../src/lib/time.ts";
import { isInShare, shareOf } from "../../src/pipeline/verify/rotation.ts";

const NOW = 1_800_000_000;
const fleet = Array.from({ length: 500 }, (_, i) => ({
  cluster: "c",
  namespace: "n",
  kind: "Deployment",
  name: `w${i}`,
}));

test("a week of runs covers every workload once or twice, whatever the interval and however late each run is", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 30 * MINUTE, max: DAY }),
      fc.integer({ min: 0, max: 20 * MINUTE }),
      (interval, late) => {
        const turns = new Map(fleet.slice(0, 40).map((workload) => [workload, 0]));
        let doneUntil: number | undefined;
        for (let now = NOW; now < NOW + WEEK + late; now += interval + late) {
          const share = shareOf(doneUntil, now, interval);
          doneUntil = share.end;
          for (const [workload, count] of turns) turns.set(workload, count + Number(isInShare(workload, share)));
        }
        expect([...turns.values()].filter((count) => count < 1 || count > 2)).toEqual([]);
      },
    ),
    { seed: 7, numRuns: 25 },
  );
});

test("the first run takes one share, and a run after an outage two", () => {
  expect(shareOf(undefined, NOW, HOUR)).toEqual({ start: NOW, end: NOW + HOUR });
  expect(fleet.filter((workload) => isInShare(workload, shareOf(undefined, NOW, HOUR))).length).toBeLessThan(12);
  expect(shareOf(NOW - 3 * DAY, NOW, HOUR)).toEqual({ start: NOW - 3 * DAY, end: NOW - 3 * DAY + 2 * HOUR });
  expect(shareOf(NOW - 5 * WEEK - DAY, NOW, HOUR).start).toBe(NOW - DAY);
});

test("a run that comes early, or after the clock went back, repeats nothing", () => {
  for (const now of [NOW, NOW - DAY]) {
    expect(fleet.filter((workload) => isInShare(workload, shareOf(NOW + HOUR, now, HOUR)))).toEqual([]);
  }
});
