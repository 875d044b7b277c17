// The API at 100 and 10,000 containers on Postgres, beside bare Express. Usage: npm run bench:api [-- SECONDS]
import { type ChildProcess, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { answersOk, freePort } from "../src/demo/server-process.ts";
import { packagePath } from "../src/package-root.ts";
import { openStore } from "../src/store/open.ts";
import { END, fleet, publishItems } from "../test/api/fleet.ts";
import { launchPostgres } from "../test/support/postgres-server.ts";
import { type Case, casesFor } from "./api/cases.ts";
import { load, type Throughput } from "./api/load.ts";

const SECONDS = Number(process.argv[2] ?? 3);

interface Result extends Case {
  service: Throughput;
  bare: Throughput;
}

async function stop(child: ChildProcess): Promise<void> {
  if (child.kill()) await once(child, "exit");
}

async function warmLoad(url: string, paths: string[]): Promise<Throughput> {
  await load(url, paths, SECONDS / 3);
  return load(url, paths, SECONDS);
}

async function measure(url: string, subject: Case): Promise<Result> {
  const bare = fork(packagePath("bench/api/bare-express.ts"));
  try {
    bare.send({ url, paths: subject.paths });
    const [bareUrl] = await once(bare, "message");
    return { ...subject, service: await warmLoad(url, subject.paths), bare: await warmLoad(bareUrl, subject.paths) };
  } finally {
    await stop(bare);
  }
}

/** The longest delay of the event loop since the last scrape, which includes the 10 ms between its samples. */
async function longestPauseMs(url: string): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(/^nodejs_eventloop_lag_max_seconds (.*)$/m.exec(metrics)?.[1]) * 1000;
}

async function measureFleet(containers: number, prometheusUrl: string): Promise<Result[]> {
  const postgres = await launchPostgres();
  const { db, close } = await openStore({ databaseUrl: postgres.url });
  const items = fleet(containers);
  await publishItems(db, items);
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const flags = [
    "--port",
    port,
    "--database-url",
    postgres.url,
    "--prometheus-url",
    prometheusUrl,
    "--log-level",
    "silent",
  ];
  const service = spawn(
    process.execPath,
    [packagePath("dist/src/cli/main.js"), "serve", "--source-name", "main", ...flags],
    { stdio: "inherit" },
  );
  try {
    while (!(await answersOk(`${url}/readyz`))) {
      if (service.exitCode !== null) throw new Error("The service did not start.");
      await sleep(100);
    }
    const results: Result[] = [];
    for (const subject of casesFor(items)) results.push(await measure(url, subject));

    const pauses: number[] = [];
    for (const seed of [2, 3, 4]) {
      await longestPauseMs(url);
      const generation = await publishItems(db, fleet(containers, seed), { end: END + seed * 3600 });
      while (!(await (await fetch(`${url}/api/v1/diagnostics`)).text()).includes(`"generation":${generation},`))
        await sleep(100);
      pauses.push(Math.round(await longestPauseMs(url)));
    }
    const peakKib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${service.pid}/status`, "utf8"))?.[1]);
    console.log(
      `${containers} containers: peak RSS ${Math.round(peakKib / 1024)} MiB; longest pause while loading each of three new generations ${pauses.join(", ")} ms`,
    );
    return results;
  } finally {
    await stop(service);
    await close();
    await postgres.remove();
  }
}

// The advice is published directly, and a source that refuses leaves it in place.
const refusing = createServer((_request, response) => response.writeHead(401).end()).unref();
await once(refusing.listen(0, "127.0.0.1"), "listening");
const refusingUrl = `http://127.0.0.1:${(refusing.address() as AddressInfo).port}`;
const [small, large] = [await measureFleet(100, refusingUrl), await measureFleet(10_000, refusingUrl)];

console.log(
  "\n| Request | KB | At 100, /s | At 10,000, /s | p99, ms | Slower by | Bare Express, /s | Share of it | Goals |",
);
console.log("|---|--:|--:|--:|--:|--:|--:|--:|---|");
for (const [index, { name, judged, service, bare }] of large.entries()) {
  const atHundred = small[index]?.service.perSecond ?? 0;
  const [slower, share] = [atHundred / service.perSecond, service.perSecond / bare.perSecond];
  const met = slower <= 2 && share >= 0.2;
  if (judged && !met) process.exitCode = 1;
  const cells = [
    name,
    (service.meanBytes / 1000).toFixed(1),
    atHundred.toFixed(0),
    service.perSecond.toFixed(0),
    service.p99Ms.toFixed(1),
    slower.toFixed(2),
    bare.perSecond.toFixed(0),
    share.toFixed(2),
    `${met ? "met" : "missed"}${judged ? "" : " (not judged)"}`,
  ];
  console.log(`| ${cells.join(" | ")} |`);
}
