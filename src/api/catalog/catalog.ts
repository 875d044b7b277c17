import { LRUCache } from "lru-cache";
import { compareText, getOrAdd, groupBy } from "../../lib/collections.ts";
import { fromIso, type TimeRange, toIso, toWindow } from "../../lib/time.ts";
import { dataAtOf } from "../../model/data-age.ts";
import type { Window } from "../../model/schemas/recommendation.ts";
import type { WorkloadId } from "../../model/workload.ts";
import type { Generation } from "../../store/advice/generations.ts";
import { Problem } from "../http/errors.ts";
import { EXACT_FILTERS, type ExactFilter, type Filters, testsOf } from "./filters.ts";
import { type IndexedRecommendation, itemOf } from "./indexed.ts";
import { type SortOrder, sorted } from "./order.ts";

/** The advice of one generation for each source. It never changes, so whatever is worked out from it can be kept. */
export class Catalog {
  readonly generations: readonly Generation[];
  /** In the order of their keys. */
  readonly entries: readonly IndexedRecommendation[];
  /** Those of the source whose advice is oldest; null before any advice. */
  readonly times: { window: Window | null; dataAt: string | null };
  readonly #indexes = new Map<ExactFilter, Map<string, IndexedRecommendation[]>>();
  readonly #orders = new Map<string, IndexedRecommendation[]>();
  readonly #selections = new LRUCache<string, IndexedRecommendation[]>({ max: 64 });

  constructor(generations: readonly Generation[], entries: readonly IndexedRecommendation[]) {
    this.generations = generations;
    this.entries = entries.toSorted((a, b) => compareText(a.key, b.key));
    const [window] = generations.map((generation) => generation.window).sort((a, b) => a.end - b.end);
    this.times = window
      ? { window: toWindow(window), dataAt: toIso(Math.min(...generations.map(dataAtOf))) }
      : { window: null, dataAt: null };
  }

  /** In the order of their keys. */
  filter(filters: Filters): IndexedRecommendation[] {
    return matching(this.#candidates(filters), filters);
  }

  select(filters: Filters, order: SortOrder): readonly IndexedRecommendation[] {
    const candidates = this.#candidates(filters);
    // A few are quicker to sort than to pick out of the whole order.
    if (candidates.length * 20 < this.entries.length) return sorted(matching(candidates, filters), order);
    const key = JSON.stringify([filters, order]);
    let selection = this.#selections.get(key);
    if (!selection) {
      const all = getOrAdd(this.#orders, JSON.stringify(order), () => sorted(this.entries, order));
      selection = matching(all, filters);
      this.#selections.set(key, selection);
    }
    return selection;
  }

  /** Throws a 404 problem for a workload that is not published. */
  workload({ cluster, namespace, kind, name }: WorkloadId): { window: TimeRange; entries: IndexedRecommendation[] } {
    const entries = this.filter({ cluster: [cluster], namespace: [namespace], kind: [kind], name: [name] });
    const [first] = entries;
    const title = `${kind} ${namespace}/${name} in cluster ${cluster}`;
    if (!first) throw new Problem(404, `There is no advice for ${title}.`);
    if (entries.some((entry) => entry.generation.id !== first.generation.id)) {
      throw new Problem(409, `Several sources report ${title}. Give each cluster a label value or source of its own.`);
    }
    // An override may have given some of its containers another window.
    const start = Math.min(...entries.map((entry) => fromIso(itemOf(entry).window.start)));
    return { window: { start, end: first.generation.window.end }, entries };
  }

  /** The shortest list that holds every match. */
  #candidates(filters: Filters): readonly IndexedRecommendation[] {
    let shortest = this.entries;
    for (const field of EXACT_FILTERS) {
      const [value, ...others] = filters[field] ?? [];
      if (value === undefined || others.length > 0) continue;
      const index = getOrAdd(this.#indexes, field, () => groupBy(this.entries, (entry) => entry[field] ?? ""));
      const found = index.get(value) ?? [];
      if (found.length < shortest.length) shortest = found;
    }
    return shortest;
  }
}

function matching(entries: readonly IndexedRecommendation[], filters: Filters): IndexedRecommendation[] {
  const tests = testsOf(filters);
  return entries.filter((entry) => tests.every((test) => test(entry)));
}

/** Keeps what `make` gives for as long as the catalog is in use. */
export function oncePerCatalog<Value>(make: (catalog: Catalog) => Value): (catalog: Catalog) => Value {
  const made = new WeakMap<Catalog, Value>();
  return (catalog) => {
    if (!made.has(catalog)) made.set(catalog, make(catalog));
    return made.get(catalog) as Value;
  };
}
