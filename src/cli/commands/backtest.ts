import { reachableHistory } from "../../analyzer/rules/history.ts";
import { ExplainedError } from "../../lib/errors.ts";
import { print, printableLines } from "../../lib/terminal.ts";
import { ceilTo, STEP, toWindow } from "../../lib/time.ts";
import { type Backtest, backtestSource, emptyBacktest } from "../../pipeline/backtest/backtest.ts";
import { trialTotals } from "../../pipeline/backtest/score.ts";
import type { Engine } from "../../pipeline/engine.ts";
import type { CollectedSource } from "../../pipeline/scan.ts";
import type { Invocation } from "../commands.ts";
import { describeShortfall, notesOf, summaryLines } from "../output/backtest.ts";
import { withScan } from "../with-scan.ts";

export async function backtest({ options, config }: Invocation<"backtest">): Promise<number> {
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
  return { window: toWindow(scored), totals: trialTotals(trials), skipped, notices: notesOf(result), items: trials };
}
