import pLimit from "p-limit";
import type { Logger } from "pino";
import type { LiveCatalog } from "../api/catalog/live-catalog.ts";
import type { Diagnosis } from "../model/schemas/diagnosis.ts";
import type { Outcome } from "../model/schemas/outcome.ts";
import { type RunState, readRuns } from "../store/advice/runs.ts";
import { readDiagnoses } from "../store/checks/diagnoses.ts";
import type { Database } from "../store/database.ts";
import { StoreUnavailableError } from "../store/failures.ts";
import { countDeliveries } from "../store/reports/deliveries.ts";
import { readOpenOutcomes } from "../store/reports/outcomes.ts";

const ANSWER_WITHIN_MS = 15_000;

/** Keeps this replica's view of the store up to date, and keeps the last view while the store is down. */
export class StoreWatch {
  runs: ReadonlyMap<string, RunState> = new Map();
  reports: ReportState = { troubled: [], deliveries: [] };
  diagnoses: ReadonlyMap<string, Diagnosis> = new Map();
  answers = true;
  readonly #inTurn = pLimit(1);
  readonly #db: Database;
  readonly #advice: LiveCatalog;
  readonly #log: Logger;

  constructor(db: Database, advice: LiveCatalog, log: Logger) {
    this.#db = db;
    this.#advice = advice;
    this.#log = log;
  }

  /** One at a time, so that an older view never replaces a newer one. */
  refresh(): Promise<void> {
    return this.#inTurn(() => this.#refresh());
  }

  async #refresh(): Promise<void> {
    try {
      const runs = await inTime(readRuns(this.#db));
      // Second, so that a run is never shown as finished before its advice is served.
      await this.#advice.refresh();
      this.reports = await inTime(readReportState(this.#db));
      this.diagnoses = await inTime(readDiagnoses(this.#db));
      this.runs = runs;
      if (!this.answers) this.#log.info("The store answers again");
      this.answers = true;
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) throw error;
      if (this.answers) this.#log.error({ err: error }, "The store does not answer; serving the advice last read");
      this.answers = false;
    }
  }
}

/** A query to a server that has vanished would wait for a quarter of an hour. */
function inTime<Result>(query: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new StoreUnavailableError(`No answer in ${ANSWER_WITHIN_MS / 1000} s.`));
    const deadline = setTimeout(late, ANSWER_WITHIN_MS);
    query.then(resolve, reject).finally(() => clearTimeout(deadline));
  });
}

export interface ReportState {
  troubled: Outcome[];
  deliveries: Awaited<ReturnType<typeof countDeliveries>>;
}

async function readReportState(db: Database): Promise<ReportState> {
  return { troubled: await readOpenOutcomes(db), deliveries: await countDeliveries(db) };
}
