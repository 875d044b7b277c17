import { serveOptions } from "../../service/options.ts";
import { defineCommand } from "../command.ts";

export const serveCommand = defineCommand({
  name: "serve",
  summary: "Collect on a schedule, and serve the API and the dashboard",
  options: serveOptions,
  run: async (invocation) => (await import("../../service/serve.ts")).serve(invocation),
});
