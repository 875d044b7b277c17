import { type Kysely, sql } from "kysely";

const isoOf = (column: string): string =>
  `to_char(to_timestamp(${column}) at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')`;

/** What a container adds to its pod's requests: an init container only what it needs beyond the running ones. */
function reserved(side: string, field: string): string {
  const request = `coalesce((${side} ->> '${field}')::float8, 0)`;
  return `case when not is_init then ${request} * mean_replicas
    when row_number() over (partition by generation_id, workload_id, is_init order by ${request} desc) > 1 then 0
    else greatest(0, ${request} - coalesce(sum(${request}) filter (where j ->> 'containerType' = 'container') over pod, 0))
      * max(mean_replicas) over pod end`;
}

function capacity(side: string): string {
  return `jsonb_build_object('cpuCores', ${reserved(side, "cpuRequestCores")},
    'memoryBytes', round(${reserved(side, "memoryRequestBytes")}))`;
}

// Published items gain the figures that their day's totals were summed from, with the snoozes of that time.
const FINISH_ITEMS = `
  with items as (
    select a.generation_id, a.unit_id, a.workload_id, a.item::jsonb as j, g.window_start, g.window_end, g.state_at, (
      select jsonb_build_object('id', s.id, 'reason', s.reason, 'until', ${isoOf("s.until")}, 'by', s.created_by)
      from snoozes s where s.unit_id = a.unit_id and s.created_at <= g.published_at and s.until > g.published_at
        and (s.ended_at is null or s.ended_at > g.published_at) limit 1) as snooze
    from advice a join generations g on g.id = a.generation_id
  ), sides as (
    select *, j ->> 'containerType' = 'init' as is_init, (j ->> 'meanReplicas')::float8 as mean_replicas,
      j -> 'current' as before,
      case when snooze is null and j -> 'recommended' <> 'null' then j -> 'recommended' else j -> 'current' end as after,
      (j #>> '{cost,currentMonthly}')::numeric - (j #>> '{cost,recommendedMonthly}')::numeric as advised_saving
    from items
  ), savings as (
    select *, case when snooze is null then advised_saving else 0 end as saving from sides
  ), pods as (
    select *, jsonb_build_object('current', ${capacity("before")}, 'recommended', ${capacity("after")}) as reserved,
      sum(greatest(0, saving)) over pod as saved, sum(greatest(0, -saving)) over pod as added,
      bool_or(is_init and saving < 0) over pod as uncovers_init
    from savings window pod as (partition by generation_id, workload_id)
  )
  update advice a set snooze = p.snooze, item = (p.j || jsonb_build_object(
    'window', jsonb_build_object('start', ${isoOf("window_start")}, 'end', ${isoOf("window_end")}),
    'dataAt', ${isoOf("state_at")}, 'snooze', p.snooze, 'holds', '[]'::jsonb, 'reserved', reserved,
    'atRisk', p.snooze is null and jsonb_path_exists(j, '$.findings[*] ? (@.severity == "critical"
      || @.code == "oom-killed" || @.code == "cpu-throttled" || @.code == "memory-growth")'),
    'cost', j -> 'cost' || jsonb_build_object(
      'recommendedMonthly', (j #>> '{cost,currentMonthly}')::numeric - saving,
      'savingsMonthly', case when saving > 0 then round(saving * (1 - uncovers_init::int * least(saved, added) / saved), 4) else 0 end,
      'increasesMonthly', case when saving < 0 then round(-saving * (1 - uncovers_init::int * least(saved, added) / added), 4) else 0 end,
      'snoozedMonthly', greatest(0, advised_saving - saving) * (p.snooze is not null)::int, 'heldBackMonthly', 0)))::json
  from pods p where (p.generation_id, p.unit_id) = (a.generation_id, a.unit_id)`;

// The end of a snooze takes its amount out of the day's totals, so they have to hold it.
const SNOOZED_TOTALS = `
  update daily_totals t set snoozed_monthly = s.monthly
  from (
    select source_key, window_end / 86400 as day, item ->> 'cluster' as cluster, item ->> 'team' as team,
      item ->> 'namespace' as namespace, item ->> 'kind' as kind, sum((item #>> '{cost,snoozedMonthly}')::float8) as monthly
    from advice join generations g on g.id = generation_id
    where g.state = 'current' and snooze is not null group by 1, 2, 3, 4, 5, 6
  ) s
  where t.day >= s.day and t.team is not distinct from s.team
    and (t.source_key, t.cluster, t.namespace, t.kind) = (s.source_key, s.cluster, s.namespace, s.kind)`;

const VIEW = `
  create or replace view recommendations as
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
    (i.window ->> 'start')::timestamptz as window_start, to_timestamp(g.window_end) as window_end,
    a.item::jsonb as item,
    (i.cost ->> 'savingsMonthly')::float8 as monthly_savings,
    (i.cost ->> 'increasesMonthly')::float8 as monthly_increases,
    (i.cost ->> 'snoozedMonthly')::float8 as monthly_snoozed,
    (i.cost ->> 'heldBackMonthly')::float8 as monthly_held_back,
    array(select hold ->> 'code' from jsonb_array_elements(i.holds) hold) as holds,
    i."atRisk" as at_risk, (a.snooze ->> 'until')::timestamptz as snoozed_until, i."dataAt" as data_at
  from generations g
  join advice a on a.generation_id = g.id
  cross join json_to_record(a.item) as i (
    cluster text, namespace text, kind text, name text, container text, "containerType" text, injected boolean,
    team text, status text, replicas float8, "meanReplicas" float8, "atRisk" boolean, "dataAt" timestamptz,
    current jsonb, recommended jsonb, observed jsonb, cost jsonb, holds jsonb, "window" jsonb
  )
  where g.state = 'current'`;

const STATEMENTS = [
  "alter table generations add usage_at bigint, add revision integer not null default 0",
  "update generations set usage_at = window_end",
  "alter table generations alter usage_at set not null",
  "alter table advice add snooze jsonb, add revision integer not null default 0",
  "create index advice_snoozed on advice (generation_id) where snooze is not null",
  "create index advice_revised on advice (generation_id, revision) where revision > 0",
  `alter table daily_totals add snoozed_monthly double precision not null default 0,
    add held_back_monthly double precision not null default 0`,
  FINISH_ITEMS,
  SNOOZED_TOTALS,
  VIEW,
  `update reports set sections = (sections::jsonb || '{"heldBack": []}')::json,
    head = jsonb_set(head::jsonb, '{totals}', head::jsonb -> 'totals' || '{"snoozedMonthly": 0, "heldBackMonthly": 0}')::json`,
  `update outcomes set outcome = jsonb_set(outcome::jsonb, '{goBackTo}', 'null')::json
    where troubled and not jsonb_path_exists(outcome::jsonb, '$.trouble[*] ? (@.resolvedAt == null)')`,
  // So that `serve` publishes again as soon as it starts.
  "update runs set settings_hash = null",
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
