import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { seeded } from "../../src/demo/simulator/random.ts";
import { DAY, toIso } from "../../src/lib/time.ts";
import { Mi } from "../../src/model/quantity.ts";
import { type CliResult, runCli, startCli } from "../support/cli.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { app, daily } from "../support/shapes.ts";
import { freshStoreArgs, STORE_KINDS } from "../support/stores.ts";
import { FAULTS, type Spoiler, startFaultyProxy, writeTempFile } from "./servers.ts";

const PASSWORD = "hunter2-s3cret";
const API_KEY = "k3y-s3cret";
const killed = app({ restarts: [{ t: -2 * DAY, reason: "OOMKilled" }], resources: { memoryLimit: 320 * Mi } });
const workloads = [
  { namespace: "shop", name: "web", replicas: 2, rollouts: [-3 * DAY], containers: [app({ cpu: daily(0.1, 0.8) })] },
  { namespace: "data", kind: "StatefulSet", name: "db", containers: [killed] },
];

const CAUSES: Record<keyof typeof FAULTS, RegExp> = {
  "503": /answered 503 \(no healthy upstream\)/,
  "429": /answered 429/,
  reset: /connection broke/,
  "cut-off body": /connection broke/,
  "cut-off body that ends cleanly": /cut off/,
  "trickling body": /did not finish its reply/,
  hang: /did not answer/,
  "login page": /HTML page/,
  "401": /answered 401/,
  "Thanos warning": /partial reply \(receive series/,
  isPartial: /partial reply/,
};

let real: TestPrometheus;
let clean: unknown;
let requestsInScan: number;

function scanArgs(url: string, store: string[], ...more: string[]): string[] {
  const source = [
    "--prometheus-url",
    url.replace("//", `//me:${PASSWORD}@`),
    "--prometheus-header",
    `X-Key: ${API_KEY}`,
  ];
  return ["scan", ...source, "--at", toIso(real.end), "--output", "json", "--debug", ...store, ...more];
}

function expectNoSecret({ stdout, stderr }: CliResult): void {
  for (const secret of [PASSWORD, API_KEY, btoa(`me:${PASSWORD}`)]) expect(stdout + stderr).not.toContain(secret);
}

function expectClean(result: CliResult): void {
  expectNoSecret(result);
  expect(result.code, result.stderr).toBe(0);
  expect(JSON.parse(result.stdout).items).toEqual(clean);
}

beforeAll(async () => {
  real = await startPrometheus({ workloads, install: { scrape: 60 } });
  const proxy = await startFaultyProxy(real.url, () => undefined);
  clean = JSON.parse((await runCli(scanArgs(proxy.url, await freshStoreArgs()))).stdout).items;
  expect(clean).toHaveLength(2);
  requestsInScan = proxy.calls.length;
});

test("a scan rides out faults that pass", async () => {
  const { "login page": _, "401": __, ...passing } = FAULTS;
  const spoilers: Spoiler[] = Object.values(passing);
  const proxy = await startFaultyProxy(real.url, ({ index }) => index % 5 === 2 && spoilers.shift());
  expectClean(await runCli(scanArgs(proxy.url, await freshStoreArgs(), "--prometheus-timeout", "2s")));
  expect(spoilers).toEqual([]);
});

describe.each(STORE_KINDS)("on %s", (kind) => {
  test("each lasting fault fails a scan with its cause, and the next scan is clean", async () => {
    const random = seeded(kind.length);
    const store = await freshStoreArgs(kind);
    let fault: { from: number; spoil: Spoiler } | undefined;
    const proxy = await startFaultyProxy(real.url, ({ index }) => fault && index >= fault.from && fault.spoil);
    // Each scan resumes from what the ones before it stored, so a bad reply that was kept shows at the end.
    for (const [name, cause] of Object.entries(CAUSES)) {
      const from = proxy.calls.length + Math.floor((random() * requestsInScan) / 3);
      fault = { from, spoil: FAULTS[name as keyof typeof FAULTS] };
      const timeout = /hang|trickling/.test(name) ? "2s" : "60s";
      const result = await runCli(
        scanArgs(proxy.url, store, "--prometheus-timeout", timeout, "--prometheus-retry-for", "0s"),
      );
      expect(result, name).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(cause) });
      expectNoSecret(result);
    }
    fault = undefined;
    expectClean(await runCli(scanArgs(proxy.url, store)));
  });

  test("scans killed at random points leave a store that gives the clean answer", async () => {
    const random = seeded(STORE_KINDS.indexOf(kind) + 1);
    const store = await freshStoreArgs(kind);
    const proxy = await startFaultyProxy(real.url, () => undefined);
    // The first dies while the store is being made, and the others some way into collecting.
    for (const share of [0, random(), random() / 2, random() / 2]) {
      const killAt = proxy.calls.length + Math.floor(share * requestsInScan);
      const scan = startCli(scanArgs(proxy.url, store));
      while (proxy.calls.length < killAt && scan.child.exitCode === null) await sleep(2);
      await sleep(random() * (share === 0 ? 1000 : 30));
      const result = await scan.stop("SIGKILL");
      if (result.code !== null) expectClean(result);
    }
    expectClean(await runCli(scanArgs(proxy.url, store)));
  });
});

test("a source that is down does not cost the others their advice", async () => {
  const down = await startFaultyProxy(real.url, () => FAULTS["401"]);
  const sources = [
    { name: "west", url: down.url, tokenFile: writeTempFile(API_KEY) },
    { name: "east", url: real.url },
  ];
  const config = ["--config", writeTempFile(JSON.stringify({ sources }))];
  const result = await runCli([
    "scan",
    ...config,
    "--at",
    toIso(real.end),
    "--output",
    "json",
    ...(await freshStoreArgs()),
  ]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/west failed.*401/) });
  expect(JSON.parse(result.stdout).items).toMatchObject([{ cluster: "east" }, { cluster: "east" }]);
  expectNoSecret(result);
});
