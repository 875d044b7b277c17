import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  sql`create table query_answers (
    unit_id integer not null references units on delete cascade,
    at bigint not null,
    cpu_p90_cores double precision,
    memory_p90_bytes double precision,
    memory_peak_bytes double precision,
    outcome text not null,
    primary key (unit_id, at)
  )`,
  sql`create table rotations (
    source_id integer primary key references sources on delete cascade,
    done_until bigint not null
  )`,
  sql`create table diagnoses (
    source_key text primary key,
    diagnosis json not null
  )`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
