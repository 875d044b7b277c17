import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Clock, TimeRange } from "../../lib/time.ts";
import type { RecommendationRow, SnoozeNote } from "../../model/schemas/recommendation.ts";
import type { WorkloadId } from "../../model/workload.ts";
import { type Generation, readGenerations } from "../../store/advice/generations.ts";
import type { Database } from "../../store/database.ts";
import { readActiveSnoozes } from "../../store/reports/snoozes.ts";
import { Catalog } from "./catalog.ts";
import { type IndexedRecommendation, itemOf, loadWorkloads, withSnoozes } from "./entry.ts";

export interface PublishedWorkload {
  window: TimeRange;
  containers: RecommendationRow[];
}

/** The published advice, held in memory: it is served without a query, and also while the store is down. */
export class LiveAdvice {
  readonly #db: Database;
  readonly #clock: Clock;
  readonly #inTurn = pLimit(1);
  readonly #loaded = new Map<number, IndexedRecommendation[][]>();
  #generations: Generation[] = [];
  #snoozes: ReadonlyMap<number, SnoozeNote> = new Map();
  #current = new Catalog([], []);
  #earlier: Catalog | undefined;

  constructor(db: Database, clock: Clock) {
    this.#db = db;
    this.#clock = clock;
  }

  get catalog(): Catalog {
    return this.#current;
  }

  /** Throws a 404 problem for a workload that is not published. */
  workload(id: WorkloadId): PublishedWorkload {
    const { window, entries } = this.#current.workload(id);
    const containers = entries.map((entry) => ({
      unitId: entry.unitId,
      workloadId: entry.workloadId,
      item: itemOf(entry),
    }));
    return { window, containers };
  }

  /** Catches up with the store. Call it after a write that changes what the API serves, such as a snooze. */
  refresh(): Promise<void> {
    return this.#inTurn(() => this.#refresh());
  }

  /** The catalog of these generations while the store still has them all, else the current one. */
  async catalogOf(ids: readonly number[]): Promise<Catalog> {
    const held = [this.#current, this.#earlier].find((catalog) => catalog && isMadeOf(catalog, ids));
    if (held) return held;
    return this.#inTurn(async () => {
      // Another replica may have handed out a generation that this one has yet to see.
      await this.#refresh();
      const wanted = this.#generations.filter(({ id }) => ids.includes(id));
      if (wanted.length < ids.length || isMadeOf(this.#current, ids)) return this.#current;
      this.#earlier = await this.#build(wanted, this.#snoozes);
      return this.#earlier;
    });
  }

  async #refresh(): Promise<void> {
    this.#generations = await readGenerations(this.#db);
    const snoozes = await readActiveSnoozes(this.#db, this.#clock());
    const current = this.#generations.filter((generation) => generation.current);
    const currentIds = current.map(({ id }) => id);
    if (isMadeOf(this.#current, currentIds) && isDeepStrictEqual(snoozes, this.#snoozes)) return;

    this.#earlier = undefined;
    for (const id of this.#loaded.keys()) if (!currentIds.includes(id)) this.#loaded.delete(id);
    this.#current = await this.#build(current, snoozes);
    this.#snoozes = snoozes;
  }

  async #build(generations: Generation[], snoozes: ReadonlyMap<number, SnoozeNote>): Promise<Catalog> {
    const parts: IndexedRecommendation[][] = [];
    for (const generation of generations) {
      const workloads = this.#loaded.get(generation.id) ?? (await loadWorkloads(this.#db, generation));
      this.#loaded.set(generation.id, workloads);
      parts.push(workloads.flatMap((workload) => withSnoozes(workload, snoozes)));
    }
    return new Catalog(generations, parts.flat());
  }
}

function isMadeOf({ generations }: Catalog, ids: readonly number[]): boolean {
  return generations.length === ids.length && generations.every(({ id }, index) => id === ids[index]);
}
