import { scanOptions } from "../../config/scan-options.ts";
import { oneOf, text } from "../../config/value-types.ts";
import { defineCommand } from "../command.ts";

export const explainOptions = {
  output: { type: oneOf("text", "json", "yaml"), default: "text", help: "Format of the results" },
  cluster: { type: text("name"), help: "The cluster, where several have the workload" },
  ...scanOptions,
} as const;

export const explainCommand = defineCommand({
  name: "explain",
  summary: "Show the reasoning and queries for one workload: NAMESPACE/[KIND/]NAME[:CONTAINER]",
  arguments: "<workload>",
  options: explainOptions,
  run: async (invocation) => (await import("../run-explain.ts")).explain(invocation),
});
