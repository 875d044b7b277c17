import { scopeOptions } from "../../config/common-options.ts";
import { sourceOptions } from "../../config/source-options.ts";
import { oneOf } from "../../config/value-types.ts";
import { defineCommand } from "../command.ts";

export const checkOutput = { type: oneOf("table", "json"), default: "table", help: "Format of the results" } as const;

export const doctorOptions = { output: checkOutput, ...scopeOptions, ...sourceOptions } as const;

export const doctorCommand = defineCommand({
  name: "doctor",
  summary: "Check each source and its data, and say how to fix what is wrong",
  options: doctorOptions,
  run: async (invocation) => (await import("../run-doctor.ts")).doctor(invocation),
});
