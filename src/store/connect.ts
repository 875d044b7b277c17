import { Kysely, PostgresDialect, type PostgresPoolClient } from "kysely";
import pg from "pg";
import type { Database, StoreConnection, Tables } from "./database.ts";
import { tidy } from "./embedded/tidy.ts";
import { explainFailure, explainQueryFailure } from "./failures.ts";

/**
 * The embedded store has one session, which a transaction holds until it ends. So inside a transaction use only
 * its own handle, and wait for nothing slow. Cursors and session state (SET, LISTEN, temporary tables) do not work.
 */
export interface Store {
  db: Database;
  connection: StoreConnection;
  embedded: boolean;
  /** Does for the embedded store what autovacuum does for a server. Call it after a run that wrote. */
  tidy(): Promise<void>;
  close(): Promise<void>;
}

const CONNECT_TIMEOUT_MS = 10_000;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

function clientConfig(connection: StoreConnection, name: string): pg.ClientConfig {
  const common = { types, application_name: name };
  if ("databaseUrl" in connection) {
    const liveness = {
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    };
    return { ...common, ...liveness, connectionString: connection.databaseUrl };
  }
  // Spelled out, so that PGSSLMODE and the like, meant for some server, have no say.
  return {
    ...common,
    host: connection.host,
    port: connection.port,
    user: "postgres",
    database: "postgres",
    ssl: false,
  };
}

// A lost connection also fails the query in flight and the next one, which is where it is reported.
function ignore(): void {}

/** A connection outside the pool, not yet open. */
export function createClient(connection: StoreConnection, name: string): pg.Client {
  try {
    return new pg.Client(clientConfig(connection, name)).on("error", ignore);
  } catch (error) {
    // It reads the certificate files that the URL names.
    throw explainFailure(connection, error);
  }
}

/** Connects to a store that `openStore` has opened in this process. A broken connection is replaced on next use. */
export function connectStore(connection: StoreConnection): Store {
  const { connectionTimeoutMillis, ...config } = clientConfig(connection, "rightsizer");
  // Given to the pool, the time-out would also fail a query that only waits its turn.
  class Client extends pg.Client {
    constructor() {
      super({ ...config, connectionTimeoutMillis });
      this.on("error", ignore);
    }
  }
  const pool = new pg.Pool({ Client, max: 10, idleTimeoutMillis: 60_000 }).on("error", ignore);

  async function connect(): Promise<PostgresPoolClient> {
    // Through a promise, since the pool throws at once for a certificate file that it cannot read.
    const client = await Promise.resolve()
      .then(() => pool.connect())
      .catch((error) => Promise.reject(explainFailure(connection, error)));
    const query = (text: string, values: unknown[]): Promise<unknown> =>
      client.query(text, values).catch((error) => Promise.reject(explainQueryFailure(connection, error)));
    return { query: query as PostgresPoolClient["query"], release: () => client.release() };
  }

  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
  const embedded = "dataDir" in connection;
  return { db, connection, embedded, tidy: async () => (embedded ? tidy(db) : undefined), close: () => db.destroy() };
}
