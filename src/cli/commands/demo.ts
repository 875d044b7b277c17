import { serviceOptions } from "../../service/options.ts";
import { defineCommand } from "../command.ts";

const { host, port, apiToken, adminToken, authProxy, allowedHost } = serviceOptions;

export const demoCommand = defineCommand({
  name: "demo",
  summary: "Serve the dashboard for a sample cluster; needs no Kubernetes",
  options: { host, port, apiToken, adminToken, authProxy, allowedHost },
  run: async ({ options }) => (await import("../../demo/demo.ts")).runDemo(options),
});
