import type { Engine } from "../advice/engine.ts";
import { reachableHistory } from "../analyzer/rules/history.ts";
import { type Backtest, backtestSource, emptyBacktest } from "../backtest/backtest.ts";
import { totalsOf } from "../backtest/score.ts";
import { describeShortfall, notesOf, summaryLines } from "../backtest/summary.ts";
import { ExplainedError } from "../errors.ts";
import { ceilTo, STEP, toIso } from "../time.ts";
import type { Invocation } from "./command.ts";
import type { backtestOptions } from "./commands/backtest.ts";
import type { CollectedSource } from "./scan.ts";
import { print, printableLines } from "./terminal.ts";
import { withScan } from "./with-scan.ts";

export async function backtest({ options, config }: Invocation<typeof backtestOptions>): Promise<number> {
  let result: Backtest | undefined;
  const whileLocked = (engine: Engine, { source, collection: { window } }: CollectedSource): Promise<void> => {
    result ??= emptyBacktest({ start: window.end - ceilTo(options.holdout, STEP), end: window.end });
    return backtestSource(result, engine, source, options.namespace);
  };
  await withScan(
    { options, config },
    async ({ window }) => {
      const done = result ?? emptyBacktest(window);
      if (done.trials.length === 0) {
        throw new ExplainedError(describeShortfall(done, reachableHistory(options.trustedHistory, options.window)));
      }
      const text = options.output === "json" ? JSON.stringify(asData(done), null, 2) : summaryLines(done).join("\n");
      await print(`${printableLines(text)}\n`);
    },
    { whileLocked },
  );
  return 0;
}

function asData(result: Backtest): object {
  const { scored, skipped, trials } = result;
  return {
    window: { start: toIso(scored.start), end: toIso(scored.end) },
    totals: totalsOf(trials),
    skipped,
    notices: notesOf(result),
    items: trials,
  };
}
