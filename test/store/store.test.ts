import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { MIGRATIONS } from "../../migrations/index.ts";
import { selectBinary } from "../../src/store/binary-rows.ts";
import { connectStore } from "../../src/store/connect.ts";
import { StoreUnavailableError } from "../../src/store/failures.ts";
import { withSourceLock } from "../../src/store/locks.ts";
import { migrate } from "../../src/store/migrate.ts";
import { openStore } from "../../src/store/open.ts";
import { cleanUpLater } from "../support/cleanup.ts";
import { freshDatabase, startPrivatePostgres } from "../support/postgres.ts";
import { freshStoreOptions, openTestStore, STORE_KINDS } from "../support/stores.ts";
import { rowsOf, startStoreProcess } from "./helpers.ts";

describe.each(STORE_KINDS)("on %s", (kind) => {
  test("values come back as they went in, with big integers as numbers", async () => {
    const store = await openTestStore(kind);
    const bytes = Buffer.alloc(3_000_000, "\0\xff'\\", "latin1");
    const [row] = await rowsOf(
      store,
      sql`select ${2 ** 52}::int8 as big, sum(1::int8), ${"é😀'"}::text, ${bytes}::bytea`,
    );
    expect(row).toMatchObject({ big: 2 ** 52, sum: 1, text: "é😀'" });
    expect(bytes.equals(row?.bytea as Buffer)).toBe(true);
  });

  test("binary rows equal those that come as text, also when there are none or the statement fails half-way", async () => {
    const { db } = await openTestStore(kind);
    const numbered = (last: number, divisor = sql`1`) => sql`
      select (-n)::smallint as small, nullif(n, 2) / ${divisor} as whole, nullif(n, 3) / 7::float8 as fraction,
        case when n <> 4 then repeat('é😀', n % 5) end as text,
        case when n <> 5 then decode(repeat('00ff' || md5(n::text), n * n % 9000), 'hex') end as bytes
      from generate_series(1, ${sql.lit(last)}) n`;
    const read = (select) =>
      selectBinary(db, select, (row) => ({
        small: row.integer(),
        whole: row.integer(),
        fraction: row.float8(),
        text: row.text(),
        bytes: row.bytea()?.toString("hex"),
      }));
    await expect(read(numbered(100, sql`(50 - n)`))).rejects.toMatchObject({ code: "22012" });
    const [binary, none, { rows }] = await Promise.all([
      read(numbered(100)),
      read(numbered(0)),
      numbered(100).execute(db),
    ]);
    expect(binary).toEqual(rows.map((row) => ({ ...row, bytes: row.bytes?.toString("hex") })));
    expect([binary.length, none.length]).toEqual([100, 0]);
  });

  test("concurrent transactions, rollbacks and failing statements keep apart", async () => {
    const store = await openTestStore(kind);
    await rowsOf(store, sql`create table numbers (n integer)`);
    const attempt = (n: number) =>
      store.db.transaction().execute(async (tx) => {
        await sql`insert into numbers values (${n})`.execute(tx);
        await sql`select 1 / ${n % 2}::integer`.execute(tx);
      });
    const echo = async (n: number) => (await rowsOf(store, sql`select ${n}::integer as n`))[0]?.n;
    const numbers = Array.from({ length: 60 }, (_, n) => n);
    const results = await Promise.all(
      numbers.map((n) => Promise.all([attempt(n).catch((error) => error.code), echo(n)])),
    );
    expect(results).toEqual(numbers.map((n) => [n % 2 === 0 ? "22012" : undefined, n]));
    expect(await rowsOf(store, sql`select n from numbers order by n`)).toEqual(
      numbers.filter((n) => n % 2).map((n) => ({ n })),
    );
  });

  test("several that open a new store at once all find it migrated", async () => {
    const location = await freshStoreOptions(kind);
    const stores = await Promise.all([1, 2, 3].map(() => openStore(location)));
    const applied = await Promise.all(stores.map((store) => rowsOf(store, sql`select from rightsizer_migrations`)));
    await Promise.all(stores.map((store) => store.close()));
    expect(applied.map((rows) => rows.length)).toEqual(Array(3).fill(Object.keys(MIGRATIONS).length));
  });

  test("a migration that fails changes nothing, and a store from a newer version is refused", async () => {
    const store = await openTestStore(kind);
    const next = { up: async (db: never) => void (await sql`create table later ()`.execute(db)) };
    const broken = { up: () => Promise.reject(new Error("broken")) };
    await expect(migrate(store, { ...MIGRATIONS, "9998-next": next, "9999-broken": broken })).rejects.toThrow("broken");
    await migrate(store, { ...MIGRATIONS, "9998-next": next });
    await expect(migrate(store)).rejects.toThrow(/A newer rightsizer has changed .* \(migration 9998-next\)/);
  });

  test("a lock keeps out others with the same key, until its work ends in any way", async () => {
    const store = await openTestStore(kind);
    const other = connectStore(structuredClone(store.connection));
    cleanUpLater(other.close);
    const take = (key: string) => withSourceLock(other, key, async () => key);
    expect(await withSourceLock(store, "a", () => Promise.all([take("a"), take("b")]))).toEqual({
      acquired: true,
      value: [{ acquired: false }, { acquired: true, value: "b" }],
    });
    await expect(withSourceLock(store, "a", () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
    expect(await take("a")).toEqual({ acquired: true, value: "a" });
  });

  test("a process that is killed loses its lock and its open transaction", async () => {
    const location = await freshStoreOptions(kind);
    const store = await openStore(location);
    cleanUpLater(store.close);
    await rowsOf(store, sql`create table numbers (n integer)`);
    const other = startStoreProcess("stall", location);
    await other.waitFor(/stalled/);
    expect(await withSourceLock(store, "a", async () => {})).toEqual({ acquired: false });
    await other.stop("SIGKILL");
    expect(await rowsOf(store, sql`select n from numbers`)).toEqual([]);
    await expect
      .poll(async () => (await withSourceLock(store, "a", async () => {})).acquired, { timeout: 30_000 })
      .toBe(true);
  });
});

describe("a Postgres server", () => {
  test("may restart: the lock's holder is told, queries fail clearly, and then all works again", async () => {
    const server = await startPrivatePostgres();
    const store = await openStore({ databaseUrl: server.url });
    cleanUpLater(store.close);
    const locked = withSourceLock(store, "a", async (lost) => {
      const transaction = store.db.transaction().execute(async (tx) => {
        await server.stop();
        await sql`select 1`.execute(tx);
      });
      await expect(transaction).rejects.toThrow(StoreUnavailableError);
      await expect.poll(() => lost.aborted, { timeout: 30_000 }).toBe(true);
      return "finished regardless";
    });
    await expect(locked).rejects.toThrow(StoreUnavailableError);
    await expect(rowsOf(store, sql`select 1`)).rejects.toThrow(/Cannot use Postgres at 127\.0\.0\.1:\d+.*ECONNREFUSED/);
    await server.start();
    expect(await withSourceLock(store, "a", () => rowsOf(store, sql`select 1 as n`))).toEqual({
      acquired: true,
      value: [{ n: 1 }],
    });
  });

  test("that refuses is named with the cause, and never with the password", async () => {
    const good = new URL(await freshDatabase());
    const { host, pathname, username, password } = good;
    const cases = [
      [
        `postgres://${username}:hunter2@${host}${pathname}`,
        /password authentication failed.*Check the user and password/,
      ],
      [`postgres://${host}${pathname}?user=${username}&password=hunter2`, /password authentication failed/],
      [`postgres://${username}:${password}@${host}/missing`, /"missing" does not exist. Create the database/],
      [`postgres://${username}:1/hunter2@${host}/db`, /Percent-encode/],
      [`postgres://${username}:hunter2#x@${host}/db`, /Percent-encode/],
      [`host=${host} password=hunter2`, /must look like postgres:/],
    ] as const;
    for (const [databaseUrl, expected] of cases) {
      const { message } = await openStore({ databaseUrl }).catch((error) => error);
      expect(message).toMatch(expected);
      expect(message).not.toMatch(new RegExp(`hunter2|${password}`));
    }
  });
});
