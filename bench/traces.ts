// Scores the policy on a usage trace: npx tsx bench/traces.ts FILE [SETTING=VALUE...]
// FILE is gzipped JSON lines of { millicores, mebibytes }, a value for each five minutes and null for a gap.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { analyze } from "../src/analyzer/analyze.ts";
import { tableLines } from "../src/cli/output/backtest.ts";
import { policyOptions, type SettingName } from "../src/config/policy-options.ts";
import { countOf, maxOf } from "../src/lib/statistics.ts";
import { DAY, STEP, STEPS_PER_DAY } from "../src/lib/time.ts";
import { Mi } from "../src/model/quantity.ts";
import { NO_RESOURCES } from "../src/model/resources.ts";
import type { Timeline } from "../src/model/timeline.ts";
import { krrFormula, vpaFormula } from "../src/pipeline/backtest/formulas.ts";
import { runTrial, type Trial, trialTotals } from "../src/pipeline/backtest/score.ts";
import { inputOf, policiesOf, spec, timelineOf } from "../test/analyzer/workloads.ts";

interface Trace {
  millicores: (number | null)[];
  mebibytes: (number | null)[];
}

const [file = "", ...assignments] = process.argv.slice(2);
const settings = assignments.map((assignment) => {
  const [name, value = ""] = assignment.split("=");
  return [name, policyOptions[name as SettingName].type.parse(value)];
});
const policies = policiesOf(Object.fromEntries(settings));

function usageUpTo(trace: Trace, day: number): object {
  const sampleAt = (values: (number | null)[], t: number): number =>
    values[day * STEPS_PER_DAY + t / STEP - 1] ?? Number.NaN;
  return {
    cpu: (t: number) => sampleAt(trace.millicores, t) / 1000,
    memory: (t: number) => sampleAt(trace.mebibytes, t),
  };
}

function isNearlyWhole({ steps }: Timeline): boolean {
  return [steps.cpuAll, steps.memoryAll].every((column) => countOf(column) > 0.9 * column.length);
}

function isSwitchedOn({ steps }: Timeline): boolean {
  return [steps.cpuAll, steps.memoryAll].every(
    (column) => column.filter((value) => value === 0).length < 0.05 * countOf(column),
  );
}

function trialAt(trace: Trace, day: number, daysAhead: number): Trial | undefined {
  const usage = usageUpTo(trace, day);
  const [week, after] = [timelineOf(usage, 7), timelineOf(usageUpTo(trace, day + daysAhead), daysAhead)];
  if (!isNearlyWhole(week) || !isNearlyWhole(after) || !isSwitchedOn(week)) return undefined;
  const before = timelineOf(usage, day);
  const earlierPeak = (maxOf(before.steps.memoryPeak.subarray(0, -7 * STEPS_PER_DAY)) ?? 0) / Mi;
  const input = inputOf({ containers: [{ ...usage, resources: NO_RESOURCES, peaks: [[-7 * DAY, earlierPeak]] }] });
  const rightsizer = analyze(input, policies)[0]?.recommended;
  if (!rightsizer) throw new Error(`No advice on day ${day}`);
  // A trace has no spec. VPA gets one with the memory limit equal to the request, as KRR's is.
  const vpa = vpaFormula(before, spec(1, null, 1, 1), 1);
  return runTrial({ current: NO_RESOURCES, rightsizer, krr: krrFormula(before), vpa }, after, []);
}

const lines = gunzipSync(readFileSync(file)).toString().trim().split("\n");
const trials = lines.flatMap((line) => {
  const trace: Trace = JSON.parse(line);
  const days = trace.millicores.length / STEPS_PER_DAY;
  const daysAhead = Math.min(7, days - 7);
  return [7, 14, 21].filter((day) => day + daysAhead <= days).flatMap((day) => trialAt(trace, day, daysAhead) ?? []);
});
console.log([`${trials.length} trials`, ...tableLines(trialTotals(trials))].join("\n"));
