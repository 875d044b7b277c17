import { scanOptions } from "../../config/scan-options.ts";
import { adviceOptions, editOptions } from "../../manifests/options.ts";
import { defineCommand } from "../command.ts";

export const editCommandOptions = { ...editOptions, ...adviceOptions, ...scanOptions } as const;

export const editCommand = defineCommand({
  name: "edit",
  summary: "Write the advice into manifests, Kustomize overlays and Helm values, or check them",
  arguments: "<path...>",
  options: editCommandOptions,
  failureCode: 2,
  run: async (invocation) => (await import("../run-edit.ts")).edit(invocation),
});
