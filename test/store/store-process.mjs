// Another process that uses a store, for tests to race with and to kill.
import { sql } from "kysely";
import { withSourceLock } from "../../dist/src/store/locks.js";
import { openStore } from "../../dist/src/store/open.js";

const [task, location] = process.argv.slice(2);
console.log("opening");
const store = await openStore(JSON.parse(location));

function addNumber() {
  return store.db.transaction().execute(async (tx) => {
    await sql`create table if not exists numbers (n integer primary key, filler text)`.execute(tx);
    const { rows } = await sql`select coalesce(max(n), 0) + 1 as n from numbers`.execute(tx);
    await sql`insert into numbers values (${rows[0].n}, ${"x".repeat(1500)})`.execute(tx);
    return rows[0].n;
  });
}

if (task === "stall") {
  await withSourceLock(store, "a", () =>
    store.db.transaction().execute(async (tx) => {
      await sql`insert into numbers values (1)`.execute(tx);
      console.log("stalled");
      await new Promise(() => {});
    }),
  );
}
while (task === "write") {
  const n = await addNumber();
  console.log(`committed ${n}`);
  if (n % 20 === 0) await store.tidy();
}
for (let i = 0; i < 10; i++) await addNumber();
await store.close();
