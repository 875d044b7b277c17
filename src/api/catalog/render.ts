// Items as the parts of a reply's body.
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import { CSV_HEADER, csvRows } from "../../reports/recommendation-csv.ts";
import type { ListedRecommendation } from "../schemas/replies.ts";
import { bytesOf } from "./bodies.ts";
import { type IndexedRecommendation, parseItem } from "./indexed.ts";
import { slicesOf } from "./slices.ts";

const ITEMS_PER_SLICE = 100;
const COMMA = Buffer.from(",");

/** `{ ...fields, items }`. Whole items are not serialised again. */
export async function jsonWithItems(
  fields: object,
  items: readonly IndexedRecommendation[],
  { queries = true } = {},
): Promise<Buffer> {
  const parts: Buffer[] = [Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"items":[`)];
  for await (const slice of slicesOf(items, ITEMS_PER_SLICE)) {
    for (const item of slice) {
      if (parts.length > 1) parts.push(COMMA);
      parts.push(queries ? bytesOf(item.body) : Buffer.from(JSON.stringify(withoutQueries(parseItem(item)))));
    }
  }
  return Buffer.concat([...parts, Buffer.from("]}")]);
}

function withoutQueries({ limitBasis, heap, ...item }: Recommendation): ListedRecommendation {
  return {
    ...item,
    queries: undefined,
    limitBasis: { ...limitBasis, query: undefined },
    heap: heap && { ...heap, queries: undefined },
  };
}

export async function* csvParts(items: readonly IndexedRecommendation[]): AsyncGenerator<Buffer> {
  yield Buffer.from(CSV_HEADER);
  for await (const slice of slicesOf(items, ITEMS_PER_SLICE)) yield Buffer.from(csvRows(slice.map(parseItem)));
}

export async function csvOf(items: readonly IndexedRecommendation[]): Promise<Buffer[]> {
  const parts: Buffer[] = [];
  for await (const part of csvParts(items)) parts.push(part);
  return parts;
}
