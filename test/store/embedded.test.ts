import { randomBytes } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { claimFolder, findHolder } from "../../src/store/embedded/claim.ts";
import { MessageReader, message } from "../../src/store/embedded/protocol.ts";
import { openStore } from "../../src/store/open.ts";
import { tempDir } from "../support/cleanup.ts";
import { rowsOf, startStoreProcess } from "./helpers.ts";

async function countNumbers(dataDir: string) {
  const store = await openStore({ dataDir });
  const [row] = await rowsOf(store, sql`select count(*), max(n) from numbers`).finally(store.close);
  return row as { count: number; max: number };
}

test("a folder with a long path works, and only its owner can reach the data", async () => {
  const dataDir = join(tempDir(), "long name é ".repeat(12), "data");
  const store = await openStore({ dataDir });
  const guest = await openStore({ dataDir });
  expect(await rowsOf(guest, sql`show fsync`)).toEqual([{ fsync: "on" }]);
  const modes = [".", ...readdirSync(dataDir).sort()].map((name) => [name, statSync(join(dataDir, name)).mode & 0o777]);
  await guest.close();
  await store.close();
  expect(Object.fromEntries(modes)).toEqual({ ".": 0o700, ".s.PGSQL.1": 0o600, pglite: 0o700 });
});

test("a holder that has finished waits for its guests, and a service waits for both", async () => {
  const dataDir = tempDir();
  const events: string[] = [];
  const holder = await openStore({ dataDir });
  const guest = await openStore({ dataDir });
  const closed = holder.close().then(() => events.push("holder closed"));
  const service = openStore({ dataDir }, { exclusive: true }).finally(() => events.push("service opened"));
  await sleep(300);
  await rowsOf(guest, sql`create table numbers as select 1 as n`);
  events.push("guest wrote");
  await guest.close();
  await closed;
  expect(await rowsOf(await service, sql`table numbers`)).toEqual([{ n: 1 }]);
  await (await service).close();
  expect(events).toEqual(["guest wrote", "holder closed", "service opened"]);
});

test("a service admits guests, refuses a second service, and stops without waiting", async () => {
  const dataDir = tempDir();
  const service = await openStore({ dataDir }, { exclusive: true });
  const guest = await openStore({ dataDir });
  await expect(openStore({ dataDir }, { exclusive: true })).rejects.toThrow(/is in use by another `rightsizer serve`/);
  await service.close();
  await expect(rowsOf(guest, sql`select 1`)).rejects.toThrow(
    /has stopped, or has cut this one off: run the command again/,
  );
  await guest.close();
});

test("processes that start together share one database and lose no write", async () => {
  const dataDir = tempDir();
  const results = await Promise.all([1, 2, 3, 4].map(() => startStoreProcess("add", { dataDir }).exited));
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(Array(4).fill([0, ""]));
  expect(await countNumbers(dataDir)).toEqual({ count: 40, max: 40 });
});

test("a claimant that was slow cannot take a number that has been cleared away", async () => {
  const folder = tempDir();
  const claim = (port: number) => claimFolder(folder, port, (socket) => socket.destroy());
  (await claim(1))?.close();
  expect(await findHolder(folder)).toEqual({ port: 1, alive: false });
  const holder = await claim(2);
  expect([await claim(1), await claim(2)]).toEqual([undefined, undefined]);
  expect(await findHolder(folder)).toEqual({ port: 2, alive: true });
  holder?.close();
});

test("SIGKILL at any stage leaves a folder that opens, with every commit in it", async () => {
  const dataDir = tempDir();
  const stages = ["pglite.incomplete", "pglite", "pglite/postmaster.pid"];
  for (const stage of stages) {
    const writer = startStoreProcess("write", { dataDir });
    while (!existsSync(join(dataDir, stage)) && !writer.output.stdout.includes("committed")) await sleep(2);
    expect((await writer.stop("SIGKILL")).stderr).toBe("");
  }
  // As left by a kill between creating the file and writing it.
  writeFileSync(join(dataDir, "pglite/postmaster.pid"), "");
  let committed = 0;
  for (const delayMs of [0, 70, 250]) {
    const writer = startStoreProcess("write", { dataDir });
    const [, first] = await writer.waitFor(/committed (\d+)/);
    expect(Number(first)).toBeGreaterThan(committed);
    await sleep(delayMs);
    committed = Number((await writer.stop("SIGKILL")).stdout.match(/\d+/g)?.at(-1));
  }
  const { count, max } = await countNumbers(dataDir);
  expect(count).toBe(max);
  expect(count).toBeGreaterThanOrEqual(committed);
});

test("rewriting the same rows does not grow the folder", async () => {
  const dataDir = tempDir();
  let store = await openStore({ dataDir });
  await rowsOf(store, sql`create table blobs as select id, ''::bytea as data from generate_series(1, 200) id`);
  const sizes: number[] = [];
  for (let round = 0; round < 16; round++) {
    if (round === 8) store = await store.close().then(() => openStore({ dataDir }));
    await rowsOf(store, sql`update blobs set data = ${randomBytes(10_000)}`);
    await store.tidy();
    const [{ size }] = (await rowsOf(store, sql`select pg_table_size('blobs') as size`)) as [{ size: number }];
    // The rows take 2.5 MB, and an update needs room for the old and the new.
    expect(size).toBeLessThan(6e6);
    const files = readdirSync(dataDir, { recursive: true, encoding: "utf8" });
    sizes.push(files.reduce((sum, file) => sum + statSync(join(dataDir, file)).size, 0));
  }
  await store.close();
  // Each round writes 2 MB of rows and as much log, and a log segment is 4 MB.
  expect(Math.max(...sizes.slice(8))).toBeLessThan(Math.max(...sizes.slice(0, 8)) + 4.5e6);
});

test("a folder that cannot be used is named with the cause, and is left alone", async () => {
  const file = join(tempDir(), "file");
  writeFileSync(file, "");
  await expect(openStore({ dataDir: file })).rejects.toThrow(/The embedded store in .*file cannot be used: EEXIST/);

  const newer = tempDir();
  mkdirSync(join(newer, "pglite"));
  writeFileSync(join(newer, "pglite/PG_VERSION"), "25\n");
  await expect(openStore({ dataDir: newer })).rejects.toThrow(/holds a database of Postgres 25/);
  expect(readdirSync(join(newer, "pglite"))).toEqual(["PG_VERSION"]);

  const damaged = tempDir();
  await (await openStore({ dataDir: damaged })).close();
  truncateSync(join(damaged, "pglite/global/pg_control"), 10);
  await expect(openStore({ dataDir: damaged })).rejects.toThrow(/cannot be used: .*pg_control/);
});

test("a backup that kept only the files, as object storage does, opens with its data", async () => {
  const [dataDir, copy] = [tempDir(), tempDir()];
  const store = await openStore({ dataDir });
  await rowsOf(store, sql`create table numbers as select 7 as n`).finally(store.close);
  for (const path of readdirSync(dataDir, { recursive: true, encoding: "utf8" })) {
    if (statSync(join(dataDir, path)).isFile()) cpSync(join(dataDir, path), join(copy, path));
  }
  expect(await countNumbers(copy)).toEqual({ count: 1, max: 7 });
});

test("messages are found wherever the bytes are cut", () => {
  const startup = Buffer.from([0, 0, 0, 9, 0, 3, 0, 0, 0]);
  const property = fc.property(fc.array(fc.string()), fc.integer({ min: 1, max: 40 }), (bodies, size) => {
    const sent = [startup, ...bodies.map((body) => message("Q", body))];
    const bytes = Buffer.concat(sent);
    const reader = new MessageReader();
    const received: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += size)
      received.push(...(reader.read(bytes.subarray(at, at + size)) ?? []));
    expect(received).toEqual(sent);
  });
  fc.assert(property, { seed: 1 });
});
