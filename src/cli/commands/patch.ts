import { scanOptions } from "../../config/scan-options.ts";
import { adviceOptions, patchOptions } from "../../manifests/options.ts";
import { defineCommand } from "../command.ts";

export const patchCommandOptions = { ...patchOptions, ...adviceOptions, ...scanOptions } as const;

export const patchCommand = defineCommand({
  name: "patch",
  summary: "Print the patch for one workload: NAMESPACE/[KIND/]NAME",
  arguments: "<workload>",
  options: patchCommandOptions,
  run: async (invocation) => (await import("../run-patch.ts")).patch(invocation),
});
