import { expect, test } from "vitest";
import { freshDatabase, startPrivatePostgres } from "./postgres.ts";
import { runSql } from "./postgres-server.ts";

test("each fresh database is empty", async () => {
  await runSql(await freshDatabase(), "create table marks (id int)");
  expect(await runSql(await freshDatabase(), "select to_regclass('marks') as found")).toEqual([{ found: null }]);
});

test("a private Postgres keeps its data over a restart", async () => {
  const server = await startPrivatePostgres();
  await runSql(server.url, "create table marks as select 7 as id");
  await server.stop();
  await expect(runSql(server.url, "select 1")).rejects.toThrow("ECONNREFUSED");
  await server.start();
  expect(await runSql(server.url, "select id from marks")).toEqual([{ id: 7 }]);
});
