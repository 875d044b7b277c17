import { z } from "zod";
import { Problem } from "../problem.ts";
import type { Position, SortOrder } from "./order.ts";

/** Where a page ended: in which generations, so that the next page is of the same advice, and after which item. */
export interface ListCursor extends Position {
  generations: number[];
}

const cursorSchema = z.tuple([
  z.string(),
  z.boolean(),
  z.union([z.number(), z.string()]),
  z.string(),
  z.array(z.int()),
]);

export function encodeCursor({ generations, value, key }: ListCursor, { sort, descending }: SortOrder): string {
  return Buffer.from(JSON.stringify([sort, descending, value, key, generations])).toString("base64url");
}

export function decodeCursor(text: string, order: SortOrder): ListCursor {
  const [sort, descending, value, key, generations] = parse(text);
  if (sort !== order.sort || descending !== order.descending) {
    throw new Problem(400, "cursor: belongs to another sort or order. Repeat the first page's parameters.");
  }
  return { generations, value, key };
}

function parse(text: string): z.output<typeof cursorSchema> {
  try {
    return cursorSchema.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch {
    throw new Problem(400, "cursor: must be the nextCursor of an earlier page.");
  }
}
