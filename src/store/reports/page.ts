/** The last row of the page before. */
interface PageCursor {
  at: number;
  id: number;
}

export interface PageQuery {
  limit: number;
  cursor?: PageCursor;
}

export interface Page<Item> {
  items: Item[];
  total: number;
  nextCursor: string | null;
}

export function parseCursor(text: string): PageCursor | undefined {
  const [, at, id] = /^(\d{1,12})-(\d{1,9})$/.exec(text) ?? [];
  return id === undefined ? undefined : { at: Number(at), id: Number(id) };
}

/** Takes one row more than the limit, which tells whether a page follows. */
export function pageOf<Item>(rows: (PageCursor & { item: Item })[], total: number, { limit }: PageQuery): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map((row) => row.item),
    total,
    nextCursor: last ? `${last.at}-${last.id}` : null,
  };
}
