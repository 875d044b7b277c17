import type { Kysely } from "kysely";
import type { AdviceTables } from "./advice/tables.ts";
import type { CheckTables } from "./checks/tables.ts";
import type { HistoryTables } from "./history/tables.ts";
import type { ReportTables } from "./reports/tables.ts";

export interface Tables extends HistoryTables, AdviceTables, CheckTables, ReportTables {}

/** A connection pool or a transaction. `bigint` columns arrive as numbers, and times are Unix seconds. */
export type Database = Kysely<Tables>;
