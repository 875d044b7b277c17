import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { findProgram } from "../../src/demo/programs/find-program.ts";
import { freePort, type ServerProcess, startServer } from "../../src/demo/server-process.ts";

const NOBODY = 65534;

export interface PostgresServer {
  /** Of the superuser, with its password. */
  url: string;
  /** Breaks every connection and keeps the data. */
  stop(): Promise<void>;
  /** Starts again on the same port. */
  start(): Promise<void>;
  remove(): Promise<void>;
}

export async function runSql(url: string, statement: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}

/** Starts an empty Postgres on loopback. It imports no test runner, so benchmarks can use it too. */
export async function launchPostgres(): Promise<PostgresServer> {
  const debian = "/usr/lib/postgresql";
  const initdb = findProgram(
    "initdb",
    existsSync(debian) ? readdirSync(debian).map((v) => join(debian, v, "bin")) : [],
  );
  if (!initdb) throw new Error("Install PostgreSQL.");
  const folder = mkdtempSync(join(tmpdir(), "rightsizer-postgres-"));
  const data = join(folder, "data");
  // Postgres refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };

  const password = randomUUID();
  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  const settings = [
    "--username=postgres",
    "--pwfile=password",
    "--auth=scram-sha-256",
    "--encoding=UTF8",
    "--locale=C",
  ];
  await promisify(execFile)(initdb, ["--pgdata", data, "--no-sync", ...settings], options);

  const port = await freePort();
  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  let server: ServerProcess | undefined;
  const start = async (): Promise<void> => {
    server = await startServer({
      program: join(dirname(initdb), "postgres"),
      args: ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F", "-N", "300"],
      options,
      stopSignal: "SIGINT",
      isReady: () => runSql(url, "select 1").then(Boolean, () => false),
    });
  };
  const stop = async (): Promise<void> => server?.stop();
  await start();
  return { url, start, stop, remove: () => stop().then(() => rmSync(folder, { recursive: true, force: true })) };
}
