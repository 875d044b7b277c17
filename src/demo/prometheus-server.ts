import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { obtainProgram } from "./programs/obtain-program.ts";
import { PROMETHEUS } from "./programs/prometheus.ts";
import { answersOk, freePort, startServer } from "./server-process.ts";
import type { Scenario } from "./simulator/scenario.ts";
import { type SimulatedCluster, simulate } from "./simulator/simulate.ts";
import { type BlockStats, BlockWriter } from "./tsdb/block-writer.ts";

export interface SimulatedServer extends SimulatedCluster, BlockStats {
  url: string;
  pid: number | undefined;
  /** Also deletes the data. */
  stop(): Promise<void>;
}

export interface PrometheusOptions {
  /** A free one unless given. */
  port?: number;
  /** The contents of prometheus.yml, for a server that also scrapes. */
  config?: object;
}

/** Starts a real Prometheus on loopback that holds the scenario's series. */
export async function serveScenario(scenario: Scenario, options: PrometheusOptions = {}): Promise<SimulatedServer> {
  const program = await obtainProgram(PROMETHEUS);
  const folder = mkdtempSync(join(tmpdir(), "rightsizer-prometheus-"));
  const removeData = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  try {
    const block = new BlockWriter(folder);
    const cluster = simulate(scenario, block);
    const stats = block.close();
    const configFile = join(folder, "prometheus.yml");
    writeFileSync(configFile, JSON.stringify(options.config ?? {}));
    const address = `127.0.0.1:${options.port ?? (await freePort())}`;
    const url = `http://${address}`;
    const args = [
      `--config.file=${configFile}`,
      `--storage.tsdb.path=${folder}`,
      "--storage.tsdb.retention.time=10y",
      `--web.listen-address=${address}`,
      ...(scenario.install?.flags ?? []),
    ];
    const server = await startServer({ program, args, isReady: () => answersOk(`${url}/-/ready`) });
    return { ...cluster, ...stats, url, pid: server.pid, stop: () => server.stop().then(removeData) };
  } catch (error) {
    removeData();
    throw error;
  }
}
