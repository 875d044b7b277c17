// The memory of `serve`, and the pauses of its serving thread, while it collects a simulated fleet.
// Usage: npm run bench:serve [-- CONTAINERS [DAYS]]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveScenario } from "../src/demo/prometheus-server.ts";
import { toIso } from "../src/time.ts";
import { launchPostgres } from "../test/support/postgres-server.ts";
import { startServe } from "./api/service.ts";
import { fleet } from "./fleet.ts";

const [containers = 10_000, days = 2] = process.argv.slice(2).map(Number);

async function measure(store: string, flags: string[]): Promise<void> {
  const service = await startServe(flags);
  try {
    for (const generation of [1, 2]) {
      await service.longestPauseMs();
      if (generation > 1) await fetch(`${service.url}/api/v1/collections`, { method: "POST" });
      const { error, lastDurationSeconds } = await service.until(
        ({ state, advice }) => state === "failing" || (state === "ok" && (advice?.generation ?? 0) >= generation),
      );
      if (error) throw new Error(error);
      const pause = await service.longestPauseMs();
      console.log(
        `| ${store} | ${generation} | ${lastDurationSeconds?.toFixed(1)} | ${pause} | ${service.peakRssMib()} |`,
      );
    }
  } finally {
    await service.stop();
  }
}

const prometheus = await serveScenario({ days, workloads: fleet(containers, 1, days), install: { scrape: 120 } });
const postgres = await launchPostgres();
const dataDir = mkdtempSync(join(tmpdir(), "rightsizer-bench-"));
try {
  const source = ["--prometheus-url", prometheus.url, "--at", toIso(prometheus.end), "--prometheus-timeout", "2m"];
  console.log("| Store | Run | Seconds | Longest pause, ms | Peak RSS so far, MiB |\n|---|--:|--:|--:|--:|");
  await measure("Postgres", [...source, "--database-url", postgres.url]);
  await measure("embedded", [...source, "--data-dir", dataDir]);
} finally {
  await Promise.all([prometheus.stop(), postgres.remove()]);
  rmSync(dataDir, { recursive: true });
}
