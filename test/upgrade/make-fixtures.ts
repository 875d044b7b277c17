// Has a built checkout of version 0.1.0 write both kinds of store: see 0.1.0/README.md.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { serveScenario } from "../../src/demo/prometheus-server.ts";
import { packagePath } from "../../src/lib/package-root.ts";
import { DAY, HOUR, toIso, WEEK } from "../../src/lib/time.ts";
import { launchPostgres } from "../support/postgres-server.ts";
import { FIRST_REPORT, SECOND_REPORT, STOPPED, scenario } from "./fleet.ts";

const released = (path: string) => import(resolve(process.argv[2] ?? "", "dist/src", path));
const { startService } = await released("service/service.js");
const { serveOptions } = await released("service/options.js");
const { resolveOptions } = await released("config/resolve.js");
const { sectionsSchema } = await released("config/config.js");

const save = (name: string, data: string | Buffer) => writeFileSync(packagePath(`test/upgrade/0.1.0/${name}`), data);
const run = (program: string, ...args: string[]) => execFileSync(program, args, { maxBuffer: 2 ** 28 });
const compressed = (data: string | Buffer) =>
  brotliCompressSync(data, { params: { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 } });

/** Runs the service for a week, and gives what its API says at the end. */
async function fill(store: object, prometheusUrl: string): Promise<string> {
  let now = FIRST_REPORT;
  const file = { ...store, prometheusUrl, sourceName: "main", port: 0, logLevel: "warn" };
  const options = resolveOptions(serveOptions, { file });
  const service = await startService({ options, config: sectionsSchema.parse({}), clock: () => now });
  const request = async (path: string, init?: RequestInit) => {
    const reply = await fetch(`${service.url}/api/v1${path}`, init);
    if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
    return reply.json();
  };
  const workload = (name: string) => `/recommendations/main/shop/Deployment/${name}`;
  const snooze = (name: string, container?: string) =>
    request(`${workload(name)}/snoozes`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ container, reason: "Sized for the sale", until: toIso(STOPPED + WEEK) }),
    });
  const runAt = (time: number) => {
    now = time;
    return service.runDue();
  };

  await runAt(FIRST_REPORT);
  await runAt(FIRST_REPORT + 4 * DAY);
  await snooze("ledger");
  await runAt(SECOND_REPORT);
  await runAt(STOPPED);
  // This one comes after the last publication.
  now += HOUR / 4;
  await snooze("archive", "app");

  const reports = (await request("/reports")).items.map(({ id }: { id: number }) => `/reports/${id}`);
  const histories = ["checkout", "search"].flatMap((name) => [`${workload(name)}/history`, `${workload(name)}/usage`]);
  const answers: Record<string, unknown> = {};
  for (const path of ["/recommendations", "/summary?days=30", "/snoozes", "/outcomes", ...reports, ...histories])
    answers[path] = await request(path);
  await service.stop();
  return JSON.stringify(answers);
}

const [prometheus, postgres] = await Promise.all([serveScenario(scenario), launchPostgres()]);
const dataDir = mkdtempSync(join(tmpdir(), "rightsizer-fixture-"));
try {
  save("postgres.json.br", compressed(await fill({ databaseUrl: postgres.url }, prometheus.url)));
  const dump = run("pg_dump", "--no-owner", "--rows-per-insert=100", postgres.url).toString();
  // Lines that start with a backslash are commands for psql.
  save("postgres.sql", dump.replace(/^\\.*\n/gm, ""));
  save("embedded.json.br", compressed(await fill({ dataDir }, prometheus.url)));
  save("embedded.tar.br", compressed(run("tar", "-c", "--owner=0", "--group=0", "-C", dataDir, ".")));
} finally {
  await Promise.all([prometheus.stop(), postgres.remove()]);
  rmSync(dataDir, { recursive: true });
}
