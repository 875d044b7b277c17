import { sql } from "kysely";
import type { Database } from "../database.ts";

/** Does the work of autovacuum and the checkpointer, which the embedded Postgres lacks. */
export async function tidy(db: Database): Promise<void> {
  await sql`select pg_stat_force_next_flush()`.execute(db);
  // These counts start from zero with each process, so a threshold for dead rows might never be reached.
  const { rows } = await sql<{ name: string; bloated: boolean; changed: boolean }>`
    select relname as name,
      pg_stat_get_dead_tuples(oid) + pg_stat_get_dead_tuples(reltoastrelid) > 0 as bloated,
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
