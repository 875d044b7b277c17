import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  // The timelines that an outcome is measured on expire long before it does, so its figures are stored.
  sql`create table outcomes (
    id serial primary key,
    unit_id integer not null references units on delete cascade,
    changed_at bigint not null,
    team text,
    adoption text not null,
    troubled boolean not null,
    outcome json not null,
    unique (unit_id, changed_at)
  )`,
  sql`create index outcomes_by_time on outcomes (changed_at, id)`,
  sql`create index outcomes_troubled on outcomes (changed_at) where troubled`,
  sql`create table snoozes (
    id serial primary key,
    unit_id integer not null references units on delete cascade,
    reason text not null,
    created_by text,
    created_at bigint not null,
    until bigint not null,
    ended_at bigint,
    known_critical text[] not null
  )`,
  sql`create unique index snoozes_open on snoozes (unit_id) where ended_at is null`,
  sql`create table report_runs (
    due_at bigint primary key,
    made_at bigint not null,
    told json
  )`,
  sql`create table reports (
    id serial primary key,
    due_at bigint not null references report_runs on delete cascade,
    team text collate "C",
    head json not null,
    sections json not null
  )`,
  sql`create index reports_by_run on reports (due_at, id)`,
  sql`create table deliveries (
    id uuid primary key default gen_random_uuid(),
    report_id integer not null references reports on delete cascade,
    channel text not null,
    target text not null,
    status text not null default 'pending' check (status in ('pending', 'sent', 'failed')),
    attempts integer not null default 0,
    next_attempt_at bigint not null,
    first_attempt_at bigint,
    sent_at bigint,
    last_error text,
    unique (report_id, channel, target)
  )`,
  sql`create index deliveries_pending on deliveries (next_attempt_at) where status = 'pending'`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
