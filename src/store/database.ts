import type { Kysely } from "kysely";
import type { AdviceTables } from "./advice/tables.ts";
import type { CheckTables } from "./checks/tables.ts";
import type { HistoryTables } from "./history/tables.ts";
import type { ReportTables } from "./reports/tables.ts";

export interface Tables extends HistoryTables, AdviceTables, CheckTables, ReportTables {}

/** A connection pool or a transaction. `bigint` columns arrive as numbers, and times are Unix seconds. */
export type Database = Kysely<Tables>;

export interface EmbeddedConnection {
  dataDir: string;
  host: string;
  port: number;
}

/** Plain data, so it can be sent to a worker thread. It may hold a password: never log it. */
export type StoreConnection = { databaseUrl: string } | EmbeddedConnection;
