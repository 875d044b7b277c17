// A real Prometheus that scrapes real processes. Only the kubelet and kube-state-metrics are played, from /proc.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { vi } from "vitest";
import { cleanUpLater } from "../support/cleanup.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import type { RunningProgram } from "./programs.ts";

const NAMESPACE = "heaps";
const WAITING = { interval: 500, timeout: 300_000 };

function describePod(program: RunningProgram): string[] {
  const { name, limitBytes } = program;
  const { residentBytes, threads, cpuSeconds } = program.usage();
  const pod = `namespace="${NAMESPACE}",pod="${name}-0"`;
  const container = `${pod},container="app"`;
  return [
    `kube_pod_owner{${pod},owner_kind="StatefulSet",owner_name="${name}",owner_is_controller="true"} 1`,
    `kube_pod_status_phase{${pod},phase="Running"} 1`,
    `kube_pod_status_ready_time{${pod}} 1`,
    `kube_pod_container_info{${container},image="example.test/private:1"} 1`,
    `kube_pod_container_status_restarts_total{${container}} 0`,
    `kube_pod_container_resource_requests{${container},resource="memory",unit="byte"} ${limitBytes}`,
    `kube_pod_container_resource_limits{${container},resource="memory",unit="byte"} ${limitBytes}`,
    `container_cpu_usage_seconds_total{${container}} ${cpuSeconds}`,
    `container_memory_working_set_bytes{${container}} ${residentBytes}`,
    `container_threads{${container}} ${threads}`,
  ];
}

export async function monitor(programs: RunningProgram[]): Promise<TestPrometheus & { freeze(): Promise<void> }> {
  const cluster = createServer((_, reply) => {
    // With times of their own, they do not go stale when a busy machine misses a scrape.
    const lines = programs.flatMap(describePod).map((line) => `${line} ${Date.now()}\n`);
    reply.setHeader("Content-Type", "text/plain; version=0.0.4").end(lines.join(""));
  });
  await once(cluster.listen(0, "127.0.0.1"), "listening");
  cleanUpLater(() => void cluster.close().closeAllConnections());
  const applications = programs.map(({ name, port }) => ({
    targets: [`127.0.0.1:${port}`],
    labels: { namespace: NAMESPACE, pod: `${name}-0`, container: "app" },
  }));
  const config = {
    global: { scrape_interval: "2s", scrape_timeout: "2s" },
    scrape_configs: [
      { job_name: "cluster", static_configs: [{ targets: [`127.0.0.1:${(cluster.address() as AddressInfo).port}`] }] },
      { job_name: "application", static_configs: applications },
    ],
  };
  const prometheus = await startPrometheus({ workloads: [] }, { config });
  /** Ends the programs, so that every later query sees the same samples. */
  const freeze = async (): Promise<void> => {
    cluster.close().closeAllConnections();
    for (const program of programs) program.stop();
    const isDown = async (): Promise<boolean> => (await prometheus.query("up == 1", Date.now() / 1000)).length === 0;
    await vi.waitUntil(isDown, WAITING);
  };
  return { ...prometheus, freeze };
}

/** Until every target has answered twice more, however slow the machine is. */
export async function awaitScrapes(prometheus: TestPrometheus, programs: RunningProgram[]): Promise<void> {
  const since = Date.now();
  const answered = async (): Promise<number> =>
    (await prometheus.query(`sum_over_time(up[${Date.now() - since + 1}ms]) >= 2`, Date.now() / 1000)).length;
  await vi.waitUntil(async () => (await answered()) > programs.length, WAITING);
}
