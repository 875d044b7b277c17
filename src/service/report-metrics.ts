import { Gauge, type Registry } from "prom-client";
import { openTrouble } from "../model/outcome.ts";
import type { Outcome, Trouble } from "../model/schemas/outcome.ts";
import type { Database } from "../store/database.ts";
import { countDeliveries } from "../store/reports/deliveries.ts";
import { readOpenOutcomes } from "../store/reports/outcomes.ts";

export interface ReportState {
  troubles: { outcome: Outcome; kind: Trouble["kind"] }[];
  deliveries: Awaited<ReturnType<typeof countDeliveries>>;
}

export async function readReportState(db: Database): Promise<ReportState> {
  const outcomes = await readOpenOutcomes(db);
  return {
    troubles: outcomes.flatMap((outcome) => openTrouble(outcome).map(({ kind }) => ({ outcome, kind }))),
    deliveries: await countDeliveries(db),
  };
}

export function addReportMetrics(registry: Registry, state: () => ReportState): void {
  new Gauge({
    name: "rightsizer_open_troubles",
    help: "1 for each kind of trouble after a cut, until the values change again.",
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
