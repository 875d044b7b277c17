import { type RawBuilder, sql } from "kysely";
import { distinct, getOrAdd } from "../../lib/collections.ts";
import { type WorkloadId, workloadIdOf, workloadKey } from "../../model/workload.ts";
import type { Database } from "../database.ts";
import { given } from "./rows.ts";

export interface UnitRef {
  workload: WorkloadId;
  container: string;
}

/** The row ids of one source's workloads and units. `add…` makes the rows that are missing, and `…Id` then reads them. */
export class UnitIds {
  readonly #db: Database;
  readonly #sourceId: number;
  readonly #workloads = new Map<string, number>();
  readonly #units = new Map<number, Map<string, number>>();

  constructor(db: Database, sourceId: number) {
    this.#db = db;
    this.#sourceId = sourceId;
  }

  workloadId(workload: WorkloadId): number {
    const id = this.#workloads.get(workloadKey(workload));
    if (id === undefined) throw new Error(`${workloadKey(workload)} was not added`);
    return id;
  }

  unitId({ workload, container }: UnitRef): number {
    const id = this.#units.get(this.workloadId(workload))?.get(container);
    if (id === undefined) throw new Error(`${container} of ${workloadKey(workload)} was not added`);
    return id;
  }

  async addWorkloads(workloads: Iterable<WorkloadId>): Promise<void> {
    const rows = distinct(workloads)
      .filter((workload) => !this.#workloads.has(workloadKey(workload)))
      .map(workloadIdOf);
    const types = { cluster: "text", namespace: "text", kind: "text", name: "text" };
    const found = await findOrInsert(this.#db, rows, types, {
      id: sql`select w.id from workloads w where w.source_id = ${this.#sourceId}
        and (w.namespace, w.name, w.kind, w.cluster) = (given.namespace, given.name, given.kind, given.cluster)`,
      insert: (missing) => sql`
        insert into workloads (source_id, cluster, namespace, kind, name)
        select ${this.#sourceId}::integer, given.* from ${missing} order by 2, 3, 4, 5`,
    });
    for (const row of found) this.#workloads.set(workloadKey(row), row.id);
  }

  async addUnits(units: readonly UnitRef[]): Promise<void> {
    await this.addWorkloads(units.map((unit) => unit.workload));
    const rows = units
      .map(({ workload, container }) => ({ workloadId: this.workloadId(workload), container }))
      .filter(({ workloadId, container }) => !this.#units.get(workloadId)?.has(container));
    const types = { workloadId: "integer", container: "text" };
    const found = await findOrInsert(this.#db, rows, types, {
      id: sql`select u.id from units u where (u.workload_id, u.container) = (given."workloadId", given.container)`,
      insert: (missing) => sql`
        insert into units (workload_id, container) select distinct given.* from ${missing} order by 1, 2`,
    });
    for (const row of found) getOrAdd(this.#units, row.workloadId, () => new Map()).set(row.container, row.id);
  }
}

interface RowStatements {
  /** Selects the id of the row that is `given`. */
  id: RawBuilder<unknown>;
  insert(missing: RawBuilder<unknown>): RawBuilder<unknown>;
}

/** It looks first, since nearly all rows exist, and an insert would use up an id for each of them. */
async function findOrInsert<Row extends object>(
  db: Database,
  rows: readonly Row[],
  types: Record<keyof Row, string>,
  { id, insert }: RowStatements,
): Promise<(Row & { id: number })[]> {
  if (rows.length === 0) return [];
  const find = async (wanted: readonly Row[]): Promise<(Row & { id: number })[]> =>
    (await sql<Row & { id: number }>`select given.*, (${id}) as id from ${given(wanted, types)}`.execute(db)).rows;
  const found = await find(rows);
  const missing = found.filter((row) => row.id === null);
  if (missing.length === 0) return found;
  await sql`${insert(given<Row>(missing, types))} on conflict do nothing`.execute(db);
  return [...found.filter((row) => row.id !== null), ...(await find(missing))];
}
