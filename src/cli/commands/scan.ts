import { scanOptions } from "../../config/scan-options.ts";
import { oneOf, toggle } from "../../config/value-types.ts";
import { defineCommand } from "../command.ts";

export const scanCommandOptions = {
  output: { type: oneOf("table", "json", "yaml", "csv"), default: "table", help: "Format of the results" },
  publish: {
    type: toggle,
    default: "false",
    help: "Also store the advice for the API and the SQL view, as serve does",
  },
  ...scanOptions,
} as const;

export const scanCommand = defineCommand({
  name: "scan",
  summary: "Recommend CPU and memory for every container",
  options: scanCommandOptions,
  run: async (invocation) => (await import("../run-scan.ts")).scan(invocation),
});
