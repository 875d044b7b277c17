import { type Kysely, sql } from "kysely";

// The highest value of each hour column, so that the days before a window need no decoding.
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`alter table chunks add highs jsonb`.execute(db);
}
