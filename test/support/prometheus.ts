import { type PrometheusOptions, type SimulatedServer, serveScenario } from "../../src/demo/prometheus-server.ts";
import type { Scenario } from "../../src/demo/simulator/scenario.ts";
import { toIso } from "../../src/lib/time.ts";
import { cleanUpLater } from "./cleanup.ts";
import { serveOnVictoriaMetrics } from "./victoria-metrics.ts";

export interface TestPrometheus extends SimulatedServer {
  /** The flags that point a command at this server and at the end of its data. */
  args: string[];
  /** An instant query, at the end of the data unless told. */
  query(promql: string, time?: number): Promise<{ metric: Record<string, string>; value: [number, string] }[]>;
}

/** A real server over a simulated cluster. `install.backend: "victoriametrics"` asks for that server instead. */
export async function startPrometheus(
  scenario: Scenario & { install?: { backend?: "victoriametrics" } },
  options?: PrometheusOptions,
): Promise<TestPrometheus> {
  const server = await (scenario.install?.backend
    ? serveOnVictoriaMetrics(scenario)
    : serveScenario(scenario, options));
  cleanUpLater(server.stop);
  return {
    ...server,
    args: ["--prometheus-url", server.url, "--at", toIso(server.end)],
    async query(query, time = server.end) {
      const body = new URLSearchParams({ query, time: String(time) });
      const reply = await fetch(`${server.url}/api/v1/query`, { method: "POST", body });
      if (!reply.ok) throw new Error(`${query}: ${await reply.text()}`);
      return ((await reply.json()) as { data: { result: [] } }).data.result;
    },
  };
}
