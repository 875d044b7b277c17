import { sql } from "kysely";
import type { Database } from "../database.ts";

/** Does the work of autovacuum and the checkpointer, which the embedded Postgres lacks. */
export async function tidy(db: Database): Promise<void> {
  await sql`select pg_stat_force_next_flush()`.execute(db);
  // Long values live in a table's TOAST table, where even a few dead rows can be large.
  const { rows } = await sql<{ name: string; bloated: boolean; changed: boolean }>`
    select relname as name,
      pg_stat_get_dead_tuples(oid) > 50 + reltuples / 20
        or pg_stat_get_dead_tuples(reltoastrelid) > 50 + pg_stat_get_live_tuples(reltoastrelid) / 20 as bloated,
      pg_stat_get_mod_since_analyze(oid) > 1000 + reltuples as changed
    from pg_class
    where relkind = 'r' and (relnamespace = 'public'::regnamespace or relname = 'pg_statistic')`.execute(db);
  // A statement for each table lets other clients in between.
  for (const { name, bloated, changed } of rows) {
    if (bloated) await sql`vacuum (skip_database_stats) ${sql.id(name)}`.execute(db);
    if (changed) await sql`analyze ${sql.id(name)}`.execute(db);
  }
  await sql`checkpoint`.execute(db);
}
