import { withLookahead } from "../lib/collections.ts";
import { DAY, type TimeRange } from "../lib/time.ts";
import { splitRange } from "../lib/time-ranges.ts";
import type { Database } from "../store/database.ts";
import { writeHistory } from "../store/history/sources.ts";
import type { Layer } from "./layers/piece.ts";
import type { Run } from "./run.ts";
import type { Shard } from "./shards.ts";

export interface Fill {
  layer: Layer;
  shards: readonly Shard[];
  gaps: readonly TimeRange[];
  /** The most that one piece covers: a day, unless the layer can write several. */
  span?: number;
  /** Called in the transaction of each piece's last shard, with as much of the gap as is now stored. */
  record?(tx: Database, stored: TimeRange): Promise<void>;
}

export function pieceCount(shards: readonly Shard[], gaps: readonly TimeRange[], span = DAY): number {
  return shards.length * gaps.flatMap((gap) => splitRange(gap, span)).length;
}

/** Fetches and stores the gaps, oldest first, a piece at a time. A crash loses no more than one span. */
export async function fill(
  run: Run,
  { layer, shards, gaps, record, span = DAY }: Fill,
  onPiece?: () => void,
): Promise<void> {
  const pieces = gaps.flatMap((gap) =>
    splitRange(gap, span).flatMap((range) => shards.map((shard) => ({ shard, range, gap }))),
  );
  const fetched = withLookahead(pieces, async (piece) => ({ ...piece, write: await layer(run, piece) }));
  for await (const { shard, range, gap, write } of fetched) {
    await writeHistory(run.db, run.sourceId, async (tx) => {
      await write(tx);
      if (shard === shards.at(-1)) await record?.(tx, { start: gap.start, end: range.end });
    });
    onPiece?.();
  }
}
