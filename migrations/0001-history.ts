import { type Kysely, sql } from "kysely";

// Times are Unix seconds. Names sort bytewise, so that min(pod) and max(pod) give a workload's common prefix.
const STATEMENTS = [
  sql`create table sources (
    id serial primary key,
    key text not null,
    witness jsonb not null,
    collected_until bigint
  )`,
  sql`create table ledger (
    source_id integer not null references sources on delete cascade,
    layer text not null,
    scope text not null,
    start_at bigint not null,
    end_at bigint not null,
    primary key (source_id, layer, scope, start_at, end_at)
  )`,
  sql`create table workloads (
    id serial primary key,
    source_id integer not null references sources on delete cascade,
    cluster text collate "C" not null,
    namespace text collate "C" not null,
    kind text collate "C" not null,
    name text collate "C" not null,
    unique (source_id, namespace, name, kind, cluster)
  )`,
  sql`create table units (
    id serial primary key,
    workload_id integer not null references workloads on delete cascade,
    container text collate "C" not null,
    unique (workload_id, container)
  )`,
  sql`create table pods (
    workload_id integer not null references workloads on delete cascade,
    namespace text collate "C" not null,
    pod text collate "C" not null,
    link text not null,
    first_seen bigint not null,
    last_seen bigint not null,
    is_timed boolean not null,
    primary key (workload_id, pod)
  )`,
  sql`create index pods_by_name on pods (namespace, pod)`,
  sql`create table chunks (
    unit_id integer not null references units on delete cascade,
    day integer not null,
    version smallint not null,
    memory_peak double precision,
    throttled_share double precision,
    data bytea not null,
    primary key (unit_id, day)
  )`,
  // The data is already compressed.
  sql`alter table chunks alter column data set storage external`,
  sql`create table oom_kills (
    unit_id integer not null references units on delete cascade,
    occurrence text not null,
    pod text not null,
    at bigint not null,
    seen_at bigint not null,
    memory_limit_bytes double precision,
    primary key (unit_id, occurrence)
  )`,
  sql`create table evictions (
    workload_id integer not null references workloads on delete cascade,
    pod text not null,
    at bigint not null,
    primary key (workload_id, pod)
  )`,
  sql`create table spec_changes (
    unit_id integer not null references units on delete cascade,
    at bigint not null,
    resources jsonb not null,
    primary key (unit_id, at)
  )`,
  sql`create table snapshots (
    source_id integer not null references sources on delete cascade,
    cluster text not null,
    namespace text not null,
    at bigint not null,
    state_at bigint not null,
    facts json not null,
    primary key (source_id, cluster, namespace)
  )`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
