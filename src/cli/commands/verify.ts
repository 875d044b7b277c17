import { scanOptions } from "../../config/scan-options.ts";
import { defineCommand } from "../command.ts";
import { checkOutput } from "./doctor.ts";

export const verifyOptions = { output: checkOutput, ...scanOptions } as const;

export const verifyCommand = defineCommand({
  name: "verify",
  summary: "Run every container's 7-day queries, and hold the stored history against the answers",
  options: verifyOptions,
  run: async (invocation) => (await import("../run-verify.ts")).verifyAll(invocation),
});
