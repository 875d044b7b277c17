import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  sql`create table generations (
    id serial primary key,
    source_key text not null,
    source_id integer not null,
    state text not null check (state in ('draft', 'current', 'superseded')),
    window_start bigint not null,
    window_end bigint not null,
    state_at bigint not null,
    published_at bigint not null,
    clusters text[] not null default '{}',
    containers integer not null default 0,
    notices jsonb not null
  )`,
  sql`create unique index generations_current on generations (source_key) where state = 'current'`,
  // json, not jsonb: the API serves these bytes as they are.
  sql`create table advice (
    generation_id integer not null references generations on delete cascade,
    unit_id integer not null,
    workload_id integer not null,
    verdict jsonb not null,
    item json not null,
    primary key (generation_id, unit_id)
  )`,
  sql`create table advice_history (
    unit_id integer not null references units on delete cascade,
    generation_id integer not null,
    at bigint not null,
    verdict jsonb not null,
    primary key (unit_id, generation_id)
  )`,
  sql`create table daily_totals (
    day integer not null,
    source_key text not null,
    cluster text not null,
    namespace text not null,
    team text,
    kind text not null,
    containers integer not null,
    resize integer not null,
    keep integer not null,
    withheld integer not null,
    snoozed integer not null,
    at_risk integer not null,
    current_cpu_cores double precision not null,
    used_cpu_cores double precision not null,
    recommended_cpu_cores double precision not null,
    current_memory_bytes double precision not null,
    used_memory_bytes double precision not null,
    recommended_memory_bytes double precision not null,
    current_monthly double precision not null,
    recommended_monthly double precision not null,
    savings_monthly double precision not null,
    increases_monthly double precision not null
  )`,
  sql`create index daily_totals_by_day on daily_totals (day, source_key)`,
  sql`create table runs (
    source_key text primary key,
    running boolean not null default false,
    requested boolean not null default false,
    requested_at bigint,
    started_at bigint,
    finished_at bigint,
    succeeded_at bigint,
    duration_seconds double precision,
    failures integer not null default 0,
    error text,
    progress jsonb,
    settings_hash text
  )`,
  sql`create view recommendations as
    select
      i.cluster, i.namespace, i.kind, i.name, i.container, i."containerType" as container_type, i.injected, i.team,
      i.status, i.replicas, i."meanReplicas" as mean_replicas,
      (i.current ->> 'cpuRequestCores')::float8 as current_cpu_request_cores,
      (i.current ->> 'cpuLimitCores')::float8 as current_cpu_limit_cores,
      (i.current ->> 'memoryRequestBytes')::float8 as current_memory_request_bytes,
      (i.current ->> 'memoryLimitBytes')::float8 as current_memory_limit_bytes,
      (i.recommended ->> 'cpuRequestCores')::float8 as recommended_cpu_request_cores,
      (i.recommended ->> 'cpuLimitCores')::float8 as recommended_cpu_limit_cores,
      (i.recommended ->> 'memoryRequestBytes')::float8 as recommended_memory_request_bytes,
      (i.recommended ->> 'memoryLimitBytes')::float8 as recommended_memory_limit_bytes,
      (i.observed ->> 'cpuP90Cores')::float8 as cpu_p90_cores,
      (i.observed ->> 'memoryP90Bytes')::float8 as memory_p90_bytes,
      (i.observed ->> 'memoryPeakBytes')::float8 as memory_peak_bytes,
      (i.cost ->> 'currentMonthly')::float8 as current_monthly_cost,
      (i.cost ->> 'recommendedMonthly')::float8 as recommended_monthly_cost,
      array(select jsonb_array_elements_text(a.verdict -> 'findings')) as findings,
      g.source_key as source, g.id as generation,
      to_timestamp(g.window_start) as window_start, to_timestamp(g.window_end) as window_end,
      a.item::jsonb as item
    from generations g
    join advice a on a.generation_id = g.id
    cross join json_to_record(a.item) as i (
      cluster text, namespace text, kind text, name text, container text, "containerType" text, injected boolean,
      team text, status text, replicas float8, "meanReplicas" float8,
      current jsonb, recommended jsonb, observed jsonb, cost jsonb
    )
    where g.state = 'current'`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
