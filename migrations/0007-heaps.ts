import { type Kysely, sql } from "kysely";

// A view can only be replaced whole, so the earlier definition is kept as it stands, and the new columns follow it.
const VIEW = `
  do $$ begin execute format($view$
    create or replace view recommendations as
    select r.*,
      item #>> '{heap,setting,text}' as heap_setting,
      (item #>> '{heap,recommended,memoryRequestBytes}')::float8 as heap_memory_request_bytes,
      (item #>> '{heap,recommended,memoryLimitBytes}')::float8 as heap_memory_limit_bytes,
      (item #>> '{heap,savingsMonthly}')::float8 as monthly_heap_savings
    from (%s) r$view$, rtrim(pg_get_viewdef('recommendations'), ';'));
  end $$`;

// No earlier version advised a heap, so its totals have none.
const STATEMENTS = [
  `alter table daily_totals add heaps double precision not null default 0,
    add heap_savings_monthly double precision not null default 0,
    add heap_increases_monthly double precision not null default 0`,
  `update reports set sections = (sections::jsonb || '{"heaps": {"total": 0, "rows": []}}')::json,
    head = jsonb_set(head::jsonb, '{totals}',
      head::jsonb -> 'totals' || '{"heaps": 0, "heapSavingsMonthly": 0, "heapIncreasesMonthly": 0}')::json`,
  VIEW,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
