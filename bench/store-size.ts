// The embedded store's size over 60 simulated days of the service's hourly runs. Arguments: [CONTAINERS] [DAYS]
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { defaultConfig } from "../src/config/config.ts";
import { resolveOptions } from "../src/config/option.ts";
import { serveScenario } from "../src/demo/prometheus-server.ts";
import { DAY, HOUR, MINUTE } from "../src/lib/time.ts";
import { serveOptions } from "../src/service/options.ts";
import { startService } from "../src/service/service.ts";
import { openStore } from "../src/store/open.ts";
import { fleet } from "./fleet.ts";
import { emptyStore, printTable } from "./product.ts";

const [containers = 50, days = 60] = process.argv.slice(2).map(Number);
const server = await serveScenario({
  workloads: fleet(containers, 1, days + 8),
  days: days + 8,
  install: { scrape: 120 },
});
const folder = await emptyStore("embedded");
const dataDir = folder.flags[1] as string;
const start = server.end - days * DAY;
let now = start;
const options = {
  ...resolveOptions(serveOptions),
  prometheusUrl: server.url,
  dataDir,
  port: 0,
  logLevel: "warn" as const,
};
const service = await startService({ options, config: defaultConfig(), clock: () => now + 2 * MINUTE });
const guest = await openStore({ dataDir });

async function sizes(): Promise<Record<string, number>> {
  const files = readdirSync(dataDir, { recursive: true, encoding: "utf8" });
  const bytes = files.reduce(
    (sum, file) => sum + (statSync(join(dataDir, file), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
  const { rows } = await sql<{ name: string; bytes: number }>`
    select relname as name, pg_total_relation_size(oid) as bytes from pg_class
    where relkind = 'r' and relnamespace = 'public'::regnamespace`.execute(guest.db);
  const perContainer = (tables: typeof rows): number =>
    tables.reduce((sum, table) => sum + table.bytes, 0) / 1000 / containers;
  return {
    "Folder, MB": bytes / 1e6,
    "Timelines, KB a container": perContainer(rows.filter(({ name }) => name === "chunks")),
    "All tables, KB a container": perContainer(rows),
  };
}

const table = [];
for (; now < server.end + HOUR; now += HOUR) {
  await service.runDue();
  if ((now - start) % (5 * DAY) === 0) table.push({ Day: (now - start) / DAY, ...(await sizes()) });
}
printTable(table);
await guest.close();
await service.stop();
await Promise.all([server.stop(), folder.remove()]);
