import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { beforeAll, expect, test } from "vitest";
import { openStore, type StoreLocation } from "../../src/store/open.ts";
import { makeCertificates } from "../prometheus/servers.ts";
import { tempDir } from "../support/cleanup.ts";
import { runCli } from "../support/cli.ts";
import { freshDatabase, startPrivatePostgres } from "../support/postgres.ts";
import { rowsOf } from "./helpers.ts";

let url: string;
let caFile: string;

beforeAll(async () => {
  const certificates = makeCertificates();
  url = (await startPrivatePostgres(certificates)).url;
  caFile = join(tempDir(), "a CA & more.pem");
  copyFileSync(certificates.caFile, caFile);
});

async function isEncrypted(location: StoreLocation): Promise<unknown> {
  const store = await openStore(location);
  const [row] = await rowsOf(store, sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`);
  await store.close();
  return row?.ssl;
}

test.each(["", "?sslmode=require", "?sslmode=verify-full"])("a private CA is trusted once named: %j", async (mode) => {
  expect(await isEncrypted({ databaseUrl: url + mode, databaseCaFile: caFile })).toBe(true);
});

test("without it, the command says what to set, and shows no password", async () => {
  const { code, stderr } = await runCli(["scan", "--prometheus-url", "http://127.0.0.1:1"], {
    env: { RIGHTSIZER_DATABASE_URL: `${url}?sslmode=require` },
  });
  expect(code).toBe(1);
  expect(stderr).toMatch(/not trusted.* Set --database-ca-file/);
  expect(stderr).not.toContain(new URL(url).password);
});

test("every other disagreement about TLS has its own next step", async () => {
  const failure = (databaseUrl: string, databaseCaFile?: string) =>
    expect(isEncrypted({ databaseUrl, databaseCaFile })).rejects;
  await failure(url).toThrow("put sslmode=verify-full");
  await failure(url, makeCertificates().caFile).toThrow("not trusted");
  await failure(url, `${caFile}.missing`).toThrow(/ENOENT.*Check --database-ca-file/);
  await failure(url, tempDir()).toThrow(/EISDIR.*Check --database-ca-file/);
  await failure(await freshDatabase(), caFile).toThrow("Turn TLS on in the server");
});

test("a certificate for another name is refused, and the way that the message gives still checks the CA", async () => {
  const byName = url.replace("127.0.0.1", "localhost");
  const onlyCa = "uselibpqcompat=true&sslmode=verify-ca";
  await expect(isEncrypted({ databaseUrl: byName, databaseCaFile: caFile })).rejects.toThrow(onlyCa);
  const databaseUrl = `${byName}?${onlyCa}`;
  expect(await isEncrypted({ databaseUrl, databaseCaFile: caFile })).toBe(true);
  await expect(isEncrypted({ databaseUrl, databaseCaFile: makeCertificates().caFile })).rejects.toThrow("not trusted");
});
