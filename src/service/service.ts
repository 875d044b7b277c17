import { schedule } from "node-cron";
import type { Logger } from "pino";
import { createApp } from "../api/app.ts";
import { LiveCatalog } from "../api/catalog/live-catalog.ts";
import type { ApiContext, ServiceState } from "../api/route.ts";
import { windowEnd } from "../config/common-options.ts";
import type { Config } from "../config/config.ts";
import { type Clock, MINUTE, systemClock } from "../lib/time.ts";
import { allDestinations, checkSecrets } from "../reports/delivery/destinations.ts";
import { addRuns, requestRuns } from "../store/advice/runs.ts";
import type { Store } from "../store/connect.ts";
import { openStore } from "../store/open.ts";
import { listen } from "./listen.ts";
import { createLog } from "./log.ts";
import { createMetrics } from "./metrics.ts";
import type { ServeOptions } from "./options.ts";
import { Scheduler } from "./scheduler.ts";
import { resolveSettings, type Settings } from "./settings.ts";
import { sourceStatus } from "./status.ts";
import { StoreWatch } from "./store-watch.ts";
import { readTokens } from "./tokens.ts";

export interface Service {
  url: string;
  /** Runs the collections and then the reports that are due by the clock, and resolves once their results are served. */
  runDue(): Promise<void>;
  stop(): Promise<void>;
}

// Ticks only prompt a look at the store, so one that is missed loses nothing.
const EVERY_TWO_SECONDS = "*/2 * * * * *";

/** Resolves once the store is open and the API is ready. The first collection is then under way. */
export async function startService({
  options,
  config,
  clock = systemClock,
}: {
  options: ServeOptions;
  config: Config;
  clock?: Clock;
}): Promise<Service> {
  const settings = resolveSettings({ ...options, at: options.at && windowEnd(options.at, clock()) }, config);
  const log = createLog(options.logLevel);
  await checkSecrets(allDestinations(config.reports));
  let tokens = await readTokens(options);

  let announce!: (context: ApiContext) => void;
  const started = new Promise<ApiContext>((resolve) => {
    announce = resolve;
  });
  const { authProxy, allowedHost: allowedHosts, userHeader } = options;
  const app = createApp(started, { tokens: () => tokens, authProxy, allowedHosts, userHeader }, log);
  const listener = await listen(app, options, authProxy || tokens.read !== undefined || tokens.admin !== undefined);
  log.info(`Listening on ${listener.url}`);

  let store: Store | undefined;
  try {
    store = await openStore(options, { exclusive: true });
    const { context, scheduler, watch } = await assemble(settings, store, clock, log);
    const tick = async (): Promise<void> => {
      // A file that is being replaced may be missing for a moment.
      tokens = await readTokens(options).catch(() => tokens);
      await watch.refresh().catch((error) => log.error({ err: error }, "Reading the store failed"));
      scheduler.tick();
    };
    const ticks = everyTick(tick);
    announce(context);
    scheduler.tick();
    return {
      url: listener.url,
      runDue: () => scheduler.runDue(),
      async stop(): Promise<void> {
        await Promise.all([ticks.stop(), listener.close(), scheduler.stop()]);
        await store?.close();
      },
    };
  } catch (error) {
    await Promise.all([listener.close(), store?.close()]);
    throw error;
  }
}

async function assemble(
  settings: Settings,
  store: Store,
  clock: Clock,
  log: Logger,
): Promise<{ context: ApiContext; scheduler: Scheduler; watch: StoreWatch }> {
  const { db, embedded } = store;
  const keys = [...settings.sources.keys()];
  const advice = new LiveCatalog(db, settings.config.prices, clock);
  const watch = new StoreWatch(db, advice, log);
  await addRuns(db, keys);
  await watch.refresh();

  const service: ServiceState = {
    embedded,
    storeAnswers: () => watch.answers,
    sources: () =>
      keys.flatMap((key) => {
        const run = watch.runs.get(key);
        const generation = advice.catalog.generations.find(({ sourceKey }) => sourceKey === key);
        const timing = { now: clock(), interval: settings.options.collectEvery };
        return run
          ? { ...sourceStatus(key, run, generation, timing), diagnosis: watch.diagnoses.get(key) ?? null }
          : [];
      }),
    requestCollection: () => requestRuns(db, keys, clock(), MINUTE),
    metrics: () => metrics.text(),
  };
  const metrics = createMetrics(keys, service, () => watch.reports);
  const scheduler = new Scheduler({ settings, store, watch, metrics, clock, log });
  return { context: { db, config: settings.config, clock, advice, service }, scheduler, watch };
}

/** Never two at once. */
function everyTick(tick: () => Promise<void>): { stop(): Promise<void> } {
  let running: Promise<void> | undefined;
  const task = schedule(
    EVERY_TWO_SECONDS,
    () => {
      running ??= tick().finally(() => {
        running = undefined;
      });
    },
    { timezone: "UTC", suppressMissedWarning: true },
  );
  return {
    async stop(): Promise<void> {
      await task.destroy();
      await running;
    },
  };
}
