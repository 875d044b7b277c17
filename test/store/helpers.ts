import type { RawBuilder } from "kysely";
import { packagePath } from "../../src/lib/package-root.ts";
import type { Store } from "../../src/store/connect.ts";
import type { StoreLocation } from "../../src/store/open.ts";
import { startCli } from "../support/cli.ts";

export async function rowsOf(store: Store, query: RawBuilder<unknown>) {
  return (await query.execute(store.db)).rows as Record<string, unknown>[];
}

export function startStoreProcess(task: "stall" | "write" | "add", location: StoreLocation) {
  return startCli([task, JSON.stringify(location)], { entry: packagePath("test/store/store-process.mjs") });
}
