import { type RawBuilder, sql } from "kysely";
import { DAY } from "../../lib/time.ts";
import type { Totals } from "../../model/schemas/totals.ts";
import { DIMENSIONS, type Dimension, TOTALS_FIELDS } from "../../model/totals.ts";
import type { Database } from "../database.ts";
import { given } from "../history/rows.ts";

/** The totals of the items that agree in every dimension. */
export interface TotalsCell extends Totals, Record<Dimension, string | null> {}

export interface DailyTotals extends Totals {
  /** Days since 1970, in UTC. */
  day: number;
  key: string | null;
}

export interface TrendQuery {
  firstDay: number;
  lastDay: number;
  /** Allowed values; "" stands for no team. */
  filters: Partial<Record<Dimension, readonly string[]>>;
  groupBy?: Dimension;
}

const TYPES = Object.fromEntries([
  ...DIMENSIONS.map((dimension) => [dimension, "text"]),
  ...TOTALS_FIELDS.map((field) => [field, "float8"]),
]) as Record<keyof TotalsCell, string>;
const COLUMNS = sql.join(Object.keys(TYPES).map(column));

function column(field: string): RawBuilder<unknown> {
  return sql.id(field.replace(/[A-Z]/g, "_$&").toLowerCase());
}

/** A day keeps its last totals. Those of the `replaced` sources go, so that no cluster counts twice. */
export async function writeDailyTotals(
  db: Database,
  { sourceKey, day, replaced }: { sourceKey: string; day: number; replaced: string[] },
  cells: TotalsCell[],
): Promise<void> {
  await sql`
    delete from daily_totals
    where day = ${day} and source_key = ${sourceKey} or day >= ${day} and source_key = any(${replaced})`.execute(db);
  await sql`
    insert into daily_totals (day, source_key, ${COLUMNS})
    select ${day}::integer, ${sourceKey}::text, given.* from ${given(cells, TYPES)}`.execute(db);
  // A source that is down keeps its last totals, or the fleet's trend would show a saving.
  await sql`
    insert into daily_totals (day, source_key, ${COLUMNS})
    select ${day}::integer, t.source_key, ${COLUMNS}
    from (select source_key, window_end from generations where state = 'current') g
    join daily_totals t on t.source_key = g.source_key and t.day = g.window_end / ${DAY}
    where t.day < ${day}
      and not exists (select from daily_totals where day = ${day} and source_key = g.source_key)`.execute(db);
}

/** Oldest first. */
export async function readDailyTotals(
  db: Database,
  { firstDay, lastDay, filters, groupBy }: TrendQuery,
): Promise<DailyTotals[]> {
  const conditions = DIMENSIONS.filter((dimension) => filters[dimension]).map(
    (dimension) => sql`coalesce(${column(dimension)}, '') = any(${filters[dimension]})`,
  );
  const sums = TOTALS_FIELDS.map((field) => sql`sum(${column(field)})::float8 as ${sql.id(field)}`);
  const { rows } = await sql<DailyTotals>`
    select day, ${groupBy ? column(groupBy) : sql`null`} as key, ${sql.join(sums)}
    from daily_totals
    where ${sql.join([sql`day between ${firstDay} and ${lastDay}`, ...conditions], sql` and `)}
    group by 1, 2
    order by 1, 2`.execute(db);
  return rows;
}

export async function pruneDailyTotals(db: Database, before: number): Promise<void> {
  await sql`delete from daily_totals where day < ${Math.floor(before / DAY)}`.execute(db);
}
