import { randomUUID } from "node:crypto";
import { inject } from "vitest";
import { cleanUpLater } from "./cleanup.ts";
import { launchPostgres, type PostgresServer, type PostgresTls, runSql } from "./postgres-server.ts";

/** The URL of a new, empty database on the server that the whole run shares. */
export async function freshDatabase(): Promise<string> {
  const url = new URL(inject("postgresUrl"));
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await runSql(url.href, `create database ${name}`);
  url.pathname = name;
  return url.href;
}

/** A server of the test's own, which it may stop and start. */
export async function startPrivatePostgres(tls?: PostgresTls): Promise<PostgresServer> {
  const server = await launchPostgres(tls);
  cleanUpLater(server.remove);
  return server;
}
