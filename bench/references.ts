import pLimit from "p-limit";
import type { SimulatedServer } from "../src/demo/prometheus-server.ts";
import type { SimulatedWorkload } from "../src/demo/simulator/scenario.ts";
import { batches } from "../src/lib/collections.ts";

const USAGE = ["container_cpu_usage_seconds_total", "container_memory_working_set_bytes"] as const;
const PARENT_METRICS: Record<string, string> = { Deployment: "kube_replicaset_owner", CronJob: "kube_job_owner" };

async function runQueries({ url, end }: SimulatedServer, queries: string[], concurrency: number): Promise<object> {
  const inTurn = pLimit(concurrency);
  const send = async (query: string): Promise<void> => {
    const body = new URLSearchParams({ query, time: String(end) });
    const reply = await fetch(`${url}/api/v1/query`, {
      method: "POST",
      headers: { "accept-encoding": "identity" },
      body,
    });
    const answer = await reply.text();
    if (!reply.ok) throw new Error(answer);
  };
  await Promise.all(queries.map((query) => inTurn(send, query)));
  return {};
}

/** The least that Prometheus can do: decode each CPU and memory sample of the week once. */
export function floor(server: SimulatedServer): Promise<object> {
  return runQueries(
    server,
    USAGE.map((metric) => `count(count_over_time(${metric}{container!=""}[7d]))`),
    1,
  );
}

/** Queries in KRR's way: find each container's pods, then four subqueries at 75 seconds, ten at a time. */
export function perContainerBaseline(server: SimulatedServer, workloads: SimulatedWorkload[]): Promise<object> {
  const queries = workloads.flatMap(({ namespace, kind = "", name, containers }, i) =>
    containers.flatMap((container) => {
      const place = `namespace="${namespace}"`;
      const discovery = [`last_over_time(kube_pod_owner{${place},owner_name=~"${name}(-.*)?"}[7d])`];
      if (PARENT_METRICS[kind]) discovery.push(`${PARENT_METRICS[kind]}{${place},owner_name="${name}"}[7d]`);
      const usage = batches(server.truth[i]?.pods ?? [], 50).flatMap((pods) => {
        const [cpu, memory] = USAGE.map(
          (metric) => `${metric}{${place},pod=~"${pods.join("|")}",container="${container.name}"}`,
        );
        const week = (inner = ""): string => `max by (pod) (${inner})[7d:75s]`;
        const counts = [cpu, memory].map((series) => `count_over_time(${week(series)})`);
        return [`quantile_over_time(0.9, ${week(`rate(${cpu}[75s])`)})`, `max_over_time(${week(memory)})`, ...counts];
      });
      return [...discovery, ...usage];
    }),
  );
  return runQueries(server, queries, 10);
}
