import { Gauge, type Registry } from "prom-client";
import type { Outcome, Trouble } from "../model/schemas/outcome.ts";
import { MEMORY_OF_TROUBLE } from "../pipeline/outcomes/findings.ts";
import { openTrouble } from "../pipeline/outcomes/trouble.ts";
import type { Generation } from "../store/advice/generations.ts";
import type { Database } from "../store/database.ts";
import { countDeliveries } from "../store/reports/deliveries.ts";
import { readTroubledOutcomes } from "../store/reports/outcomes.ts";

export interface ReportState {
  troubles: { outcome: Outcome; kind: Trouble["kind"] }[];
  deliveries: Awaited<ReturnType<typeof countDeliveries>>;
}

/** Trouble is judged at the end of the newest data, as the finding is. */
export async function readReportState(db: Database, generations: readonly Generation[]): Promise<ReportState> {
  const end = Math.max(0, ...generations.map(({ window }) => window.end));
  const outcomes = await readTroubledOutcomes(db, end - MEMORY_OF_TROUBLE);
  return {
    troubles: outcomes.flatMap((outcome) => openTrouble(outcome, end).map(({ kind }) => ({ outcome, kind }))),
    deliveries: await countDeliveries(db),
  };
}

export function addReportMetrics(registry: Registry, state: () => ReportState): void {
  new Gauge({
    name: "rightsizer_open_troubles",
    help: "1 for each kind of trouble after an adopted cut, until the values change again.",
    labelNames: ["cluster", "namespace", "kind", "name", "container", "trouble"],
    registers: [registry],
    collect(): void {
      this.reset();
      for (const { outcome, kind: trouble } of state().troubles) {
        const { cluster, namespace, kind, name, container } = outcome;
        this.set({ cluster, namespace, kind, name, container, trouble }, 1);
      }
    },
  });
  new Gauge({
    name: "rightsizer_report_deliveries",
    help: "Deliveries of the latest reports.",
    labelNames: ["channel", "status"],
    registers: [registry],
    collect(): void {
      this.reset();
      for (const { channel, status, count } of state().deliveries) this.set({ channel, status }, count);
    },
  });
}
