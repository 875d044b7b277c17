import type { Store } from "../../src/store/connect.ts";
import { openStore, type StoreLocation } from "../../src/store/open.ts";
import { cleanUpLater, tempDir } from "./cleanup.ts";
import { freshDatabase } from "./postgres.ts";

/** For `describe.each(STORE_KINDS)("on %s", (kind) => …)`. */
export const STORE_KINDS = ["postgres", "embedded"] as const;
export type StoreKind = (typeof STORE_KINDS)[number];

/** Where a new, empty store can be opened. */
export async function freshStoreOptions(kind: StoreKind): Promise<StoreLocation> {
  return kind === "postgres" ? { databaseUrl: await freshDatabase() } : { dataDir: tempDir() };
}

/** The same, as flags. */
export async function freshStoreArgs(kind: StoreKind = "postgres"): Promise<string[]> {
  return kind === "postgres" ? ["--database-url", await freshDatabase()] : ["--data-dir", tempDir()];
}

/** A new, migrated store. */
export async function openTestStore(kind: StoreKind = "postgres"): Promise<Store> {
  const store = await openStore(await freshStoreOptions(kind));
  cleanUpLater(() => store.close());
  return store;
}
