// This file loads no library until the embedded store has begun to start, so the two overlap. So can the caller's
// own imports: call `openStore` first, and await it later.
import { ExplainedError } from "../lib/errors.ts";
import type { Store } from "./connect.ts";
import type { StoreConnection } from "./database.ts";
import { attachToFolder } from "./embedded/attach.ts";

export interface StoreLocation {
  databaseUrl?: string | undefined;
  databaseCaFile?: string | undefined;
  /** Not used when there is a `databaseUrl`. */
  dataDir?: string | undefined;
}

interface OpenOptions {
  /** For `serve`: hold the embedded store's folder, never be a guest in it, and close without waiting for guests. */
  exclusive?: boolean;
}

/** Opens the store and brings its schema up to date. */
export async function openStore(location: StoreLocation, { exclusive = false }: OpenOptions = {}): Promise<Store> {
  const [{ connection, detach }, { migrate }, { connectStore }] = await Promise.all([
    location.databaseUrl === undefined
      ? attachToFolder(location.dataDir, exclusive)
      : {
          connection: serverConnection(location.databaseUrl, location.databaseCaFile),
          detach: async (): Promise<void> => {},
        },
    import("./migrate.ts"),
    import("./connect.ts"),
  ]);
  const connected = connectStore(connection);
  let closing: Promise<void> | undefined;
  const store: Store = { ...connected, close: () => (closing ??= connected.close().finally(detach)) };
  try {
    await migrate(store);
  } catch (error) {
    await store.close();
    throw error;
  }
  return store;
}

function serverConnection(databaseUrl: string, caFile: string | undefined): StoreConnection {
  // A bare / ? or # in the password would make a part of it pass for the host, and so be printed.
  const [, afterHost] = /^postgres(?:ql)?:\/\/[^/?#]*([^#]*)$/.exec(databaseUrl) ?? [];
  if (afterHost === undefined || afterHost.includes("@") || !URL.canParse(databaseUrl.replace("@/", "@socket/"))) {
    throw new ExplainedError(
      "--database-url must look like postgres://user:password@host:5432/database. Percent-encode any / ? # or @ in the password.",
    );
  }
  if (caFile === undefined) return { databaseUrl };
  // In the URL, since its TLS parameters replace any others. The file is then read for each connection, so it may rotate.
  const joint = databaseUrl.includes("?") ? "&" : "?";
  return { databaseUrl: `${databaseUrl}${joint}sslrootcert=${encodeURIComponent(caFile)}` };
}
