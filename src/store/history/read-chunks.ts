import { sql } from "kysely";
import type { DayHighs } from "../../model/facts.ts";
import { selectBinary } from "../binary-rows.ts";
import type { Database } from "../database.ts";

/** One container's stored day. */
export interface DayRow {
  unitId: number;
  day: number;
  version: number;
  memoryPeak: number | null;
  highs: DayHighs | null;
  data: Buffer | null;
}

interface WantedDays {
  first: number;
  last: number;
  /** The days after the first and before this one come without their data, unless they have no highs. */
  dataFrom: number;
  /** The days from this one on come without their highs. */
  highsBefore: number;
}

export function readDays(db: Database, unitIds: readonly number[], days: WantedDays): Promise<DayRow[]> {
  // Version 0.1 stored no highs.
  const select = sql`
    select unit_id, day, version, memory_peak,
      case when day < ${sql.lit(days.highsBefore)} then highs::text end,
      case when day = ${sql.lit(days.first)} or day >= ${sql.lit(days.dataFrom)} or highs is null then data end
    from chunks
    where unit_id = any(${sql.lit(`{${unitIds.join()}}`)}::integer[])
      and day between ${sql.lit(days.first)} and ${sql.lit(days.last)}`;
  return selectBinary(db, select, (row) => ({
    unitId: row.integer() as number,
    day: row.integer() as number,
    version: row.integer() as number,
    memoryPeak: row.float8(),
    highs: parseHighs(row.text()),
    data: row.bytea(),
  }));
}

function parseHighs(json: string | null): DayHighs | null {
  return json === null ? null : JSON.parse(json);
}
