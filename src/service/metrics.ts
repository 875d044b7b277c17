import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { ServiceState } from "../api/route.ts";
import type { SourceStatus } from "../api/schemas/replies.ts";
import { fromIso } from "../lib/time.ts";
import type { ReportState } from "./store-watch.ts";

export interface Metrics {
  countRun(source: string, result: "success" | "failure"): void;
  countQuery(source: string, outcome: string): void;
  text(): Promise<string>;
}

const SOURCE_GAUGES: [name: string, help: string, read: (status: SourceStatus) => number | null | undefined][] = [
  [
    "collection_last_success_timestamp_seconds",
    "When a collection last succeeded, on any replica; 0 if none has.",
    ({ lastSuccessAt }) => (lastSuccessAt ? fromIso(lastSuccessAt) : 0),
  ],
  ["collection_duration_seconds", "How long the last collection took.", (status) => status.lastDurationSeconds],
  ["collection_consecutive_failures", "Collections that failed since the last success.", (status) => status.failures],
  ["collection_running", "1 while any replica collects the source.", (status) => Number(status.state === "running")],
  [
    "advice_age_seconds",
    "Time since the newest usage sample or cluster state in the served advice, whichever is older.",
    (status) => status.advice?.ageSeconds,
  ],
];

export function createMetrics(
  keys: Iterable<string>,
  state: Pick<ServiceState, "sources" | "storeAnswers">,
  reports: () => ReportState,
): Metrics {
  const registry = new Registry();
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `rightsizer_${name}`,
    help,
    registers: [registry],
  });
  collectDefaultMetrics({ register: registry });
  addReportMetrics(registry, reports);

  for (const [name, help, read] of SOURCE_GAUGES) {
    new Gauge({
      ...named(name, help),
      labelNames: ["source"],
      collect(): void {
        this.reset();
        for (const status of state.sources()) {
          const value = read(status);
          if (typeof value === "number") this.set({ source: status.source }, value);
        }
      },
    });
  }
  new Gauge({
    ...named("store_up", "1 if the store answers."),
    collect(): void {
      this.set(Number(state.storeAnswers()));
    },
  });
  const runs = new Counter({
    ...named("collections_total", "Collections by this process."),
    labelNames: ["source", "result"],
  });
  const queries = new Counter({
    ...named("prometheus_queries_total", "Requests to the source by this process, retries included."),
    labelNames: ["source", "outcome"],
  });
  // A counter that first appears at 1 shows no increase.
  for (const source of keys) {
    for (const result of ["success", "failure"]) runs.inc({ source, result }, 0);
    queries.inc({ source, outcome: "ok" }, 0);
  }
  return {
    countRun: (source, result) => runs.inc({ source, result }),
    countQuery: (source, outcome) => queries.inc({ source, outcome }),
    text: () => registry.metrics(),
  };
}

function addReportMetrics(registry: Registry, state: () => ReportState): void {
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
