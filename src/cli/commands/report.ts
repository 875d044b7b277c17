import { scanOptions } from "../../config/scan-options.ts";
import { oneOf, text, toggle } from "../../config/value-types.ts";
import { defineCommand } from "../command.ts";

export const reportOptions = {
  output: { type: oneOf("markdown", "html", "json", "csv"), default: "markdown", help: "Format of the report" },
  team: { type: text("name"), help: "Report on this team, not on the whole fleet" },
  send: { type: toggle, default: "false", help: "Also deliver it now, by the routes in the config file" },
  ...scanOptions,
} as const;

export const reportCommand = defineCommand({
  name: "report",
  summary: "Print the weekly report: risks, savings and what changed",
  options: reportOptions,
  run: async (invocation) => (await import("../run-report.ts")).report(invocation),
});
