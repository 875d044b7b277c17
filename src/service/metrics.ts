import { Counter, type CounterConfiguration, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { ServiceState } from "../api/route.ts";
import type { SourceStatus } from "../api/schemas/replies.ts";
import { fromIso } from "../lib/time.ts";
import { openTrouble } from "../model/outcome.ts";
import { unitIdOf } from "../model/workload.ts";
import type { ReportState } from "./store-watch.ts";

export interface Metrics {
  countRun(source: string, result: "success" | "failure"): void;
  countQuery(source: string, outcome: string): void;
  text(): Promise<string>;
}

type GaugeSample = [labels: Record<string, string>, value: number | null | undefined];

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
  const named = (name: string, help: string, labelNames: string[]): Omit<CounterConfiguration<string>, "collect"> => ({
    name: `rightsizer_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, labelNames: string[], samples: () => GaugeSample[]): void => {
    new Gauge({
      ...named(name, help, labelNames),
      collect(): void {
        this.reset();
        for (const [labels, value] of samples()) if (typeof value === "number") this.set(labels, value);
      },
    });
  };

  collectDefaultMetrics({ register: registry });
  gauge(
    "open_troubles",
    "1 for each kind of trouble after a cut, until the values change again.",
    ["cluster", "namespace", "kind", "name", "container", "trouble"],
    () =>
      reports().troubled.flatMap((outcome) =>
        openTrouble(outcome).map(({ kind }) => [{ ...unitIdOf(outcome), trouble: kind }, 1]),
      ),
  );
  gauge("report_deliveries", "Deliveries of the latest reports.", ["channel", "status"], () =>
    reports().deliveries.map(({ channel, status, count }) => [{ channel, status }, count]),
  );
  for (const [name, help, read] of SOURCE_GAUGES) {
    gauge(name, help, ["source"], () => state.sources().map((status) => [{ source: status.source }, read(status)]));
  }
  gauge("store_up", "1 if the store answers.", [], () => [[{}, Number(state.storeAnswers())]]);
  const runs = new Counter(named("collections_total", "Collections by this process.", ["source", "result"]));
  const queries = new Counter(
    named("prometheus_queries_total", "Requests to the source by this process, retries included.", [
      "source",
      "outcome",
    ]),
  );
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
