// Light on imports, so that the embedded store starts while the rest loads.

import { type ScanOptions, windowEnd } from "../config/common-options.ts";
import type { Config } from "../config/config.ts";
import type { Scan, ScanSettings } from "../pipeline/scan.ts";
import type { Store } from "../store/connect.ts";
import { openStore } from "../store/open.ts";
import { ProgressBar } from "./progress.ts";

/** Opens the store, collects every source and calls `use`, which must print nothing until its advice is complete. */
export async function withScan<T>(
  { options, config }: { options: ScanOptions; config: Config },
  use: (scan: Scan) => Promise<T>,
  settings: ScanSettings = {},
): Promise<T> {
  const at = windowEnd(options.at);
  let opening: Promise<Store> | undefined;
  const open = (): Promise<Store> => (opening ??= openStore(options));
  // Its failure is reported when it is awaited. With no URL, there may be nothing to scan and no need for a store.
  if (options.prometheusUrl !== undefined) open().catch(() => {});
  try {
    const { runScan } = await import("../pipeline/scan.ts");
    return await runScan({ options, config, at, open, settings, progress: new ProgressBar() }, use);
  } finally {
    await (await opening?.catch(() => undefined))?.close();
  }
}
