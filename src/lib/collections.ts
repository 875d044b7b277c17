export function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrAdd(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function distinct<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** `distinct` for plain objects, compared by value. */
export function distinctValues<Item>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** Consecutive runs that each weigh `limit` at most, except that a heavier item is a run of its own. */
export function batches<Item>(items: Iterable<Item>, limit: number, weigh: (item: Item) => number = () => 1): Item[][] {
  const runs: Item[][] = [];
  let weight = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const itemWeight = weigh(item);
    if (weight + itemWeight > limit) {
      runs.push([]);
      weight = 0;
    }
    runs.at(-1)?.push(item);
    weight += itemWeight;
  }
  return runs;
}

/** Yields each item's result in order, with the next one already under way: two are in memory at most. */
export async function* withLookahead<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  load: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  let pending: Promise<Result> | undefined;
  for await (const item of items) {
    const next = load(item);
    // Its failure surfaces when its turn comes, or is moot if an earlier one failed.
    next.catch(() => {});
    if (pending) yield await pending;
    pending = next;
  }
  if (pending) yield await pending;
}

/** All that `load` gives, in the items' order, with two loads under way at most. */
export async function flatMapWithLookahead<Item, Result>(
  items: Iterable<Item>,
  load: (item: Item) => Promise<Result[]>,
): Promise<Result[]> {
  const parts: Result[][] = [];
  for await (const part of withLookahead(items, load)) parts.push(part);
  return parts.flat();
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** At most `count` of the items, spread over all of them. */
export function evenly<Item>(items: readonly Item[], count: number): Item[] {
  const stride = Math.ceil(items.length / count);
  return items.filter((_, i) => i % stride === 0);
}
