import { z } from "zod";
import { containerMetrics, namespaceMetrics } from "../catalog/advice-metrics.ts";
import { defineRoute, Raw } from "../route.ts";
import { booleanParameter } from "../schemas/parameters.ts";

export const getMetrics = defineRoute({
  id: "getMetrics",
  method: "get",
  path: "/metrics",
  access: "read",
  summary: "Get metrics in Prometheus's text format",
  query: z.object({ containers: booleanParameter.optional().describe("Adds up to eight series for each container.") }),
  otherTypes: ["text/plain"],
  async handle({ query }, { service, advice }) {
    const parts = [Buffer.from(await service.metrics()), await namespaceMetrics(advice.catalog)];
    if (query.containers) parts.push(await containerMetrics(advice.catalog));
    return new Raw("text/plain; version=0.0.4; charset=utf-8", Buffer.concat(parts));
  },
});
