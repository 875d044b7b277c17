import type pg from "pg";
import { codeOf } from "../lib/errors.ts";
import { createClient, type Store } from "./connect.ts";
import type { StoreConnection } from "./database.ts";
import { ROLE, SQLSTATE } from "./embedded/protocol.ts";
import { explainFailure } from "./failures.ts";

type Locked<T> = { acquired: true; value: T } | { acquired: false };

const HEARTBEAT_MS = 10_000;

/**
 * Runs `work` unless somebody else holds the lock named `key`. The lock lasts as long as a connection of its own,
 * so a holder that dies frees it. If that connection is lost, `lost` aborts: `work` should then stop, and whatever
 * it does, this call fails.
 */
export async function withSourceLock<T>(
  store: Pick<Store, "connection">,
  key: string,
  work: (lost: AbortSignal) => Promise<T>,
): Promise<Locked<T>> {
  const { connection } = store;
  const embedded = "dataDir" in connection;
  const client = createClient(connection, embedded ? `${ROLE.lockPrefix}${key}` : "rightsizer lock");
  const lost = new AbortController();
  const lose = (error: unknown): void => lost.abort(explainFailure(connection, error));
  client.on("error", lose);
  let heartbeat: NodeJS.Timeout | undefined;
  try {
    if (!(await acquire(client, connection, key))) return { acquired: false };
    if (!embedded) heartbeat = watchConnection(client, lose);
    const value = await work(lost.signal).finally(() => lost.signal.throwIfAborted());
    return { acquired: true, value };
  } finally {
    clearInterval(heartbeat);
    await client.end();
  }
}

async function acquire(client: pg.Client, connection: StoreConnection, key: string): Promise<boolean> {
  try {
    await client.connect();
    // All clients of the embedded store share a session, so its holder grants locks as it admits connections.
    if ("dataDir" in connection) return true;
    // Without these, the server would keep a vanished node's lock for two hours.
    await client.query("set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3");
    const { rows } = await client.query<{ acquired: boolean }>(
      "select pg_try_advisory_lock(hashtextextended(concat('rightsizer ', current_schema, ' ', $1::text), 0)) as acquired",
      [key],
    );
    return rows[0]?.acquired === true;
  } catch (error) {
    if (codeOf(error) === SQLSTATE.locked) return false;
    throw explainFailure(connection, error);
  }
}

/** A cut network raises no error by itself. This notices it before the server gives the lock away. */
function watchConnection(client: pg.Client, lose: (error: unknown) => void): NodeJS.Timeout {
  let unanswered = 0;
  return setInterval(() => {
    if (unanswered >= 3) return lose(new Error("the connection that holds the lock stopped answering"));
    if (unanswered++ > 0) return;
    client.query("select").then(() => {
      unanswered = 0;
    }, lose);
  }, HEARTBEAT_MS);
}
