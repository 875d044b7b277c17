import { scanOptions } from "../../config/scan-options.ts";
import { duration, oneOf } from "../../config/value-types.ts";
import { defineCommand } from "../command.ts";

export const backtestOptions = {
  output: { type: oneOf("table", "json"), default: "table", help: "Format of the results" },
  holdout: {
    type: duration("1d", "14d"),
    default: "7d",
    help: "How long ago to take the advice, and so how long to score it",
  },
  ...scanOptions,
} as const;

export const backtestCommand = defineCommand({
  name: "backtest",
  summary: "Score last week's advice on the usage since, beside KRR's and VPA's formulas",
  options: backtestOptions,
  run: async (invocation) => (await import("../run-backtest.ts")).backtest(invocation),
});
