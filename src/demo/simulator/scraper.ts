import type { Install, SeriesSink, SimulatedLabels, StateSeries } from "./scenario.ts";

// Prometheus adds these to every series of kube-state-metrics that has no label of that name.
const STATE_TARGET: SimulatedLabels = {
  job: "kube-state-metrics",
  instance: "10.0.0.9:8080",
  service: "kube-state-metrics",
  namespace: "monitoring",
  pod: "kube-state-metrics-0",
  container: "kube-state-metrics",
};
const STATE_SCRAPE_OFFSET = 7;

/** Stands for the monitoring stack: decides when samples are taken, and under which labels they are kept. */
export class Scraper {
  readonly interval: number;
  // Most series of one pod share their times.
  private lastStateTimes?: { from: number; until: number; times: Float64Array; timesMs: Float64Array };

  constructor(
    private readonly sink: SeriesSink,
    readonly install: Install,
    /** The first moment with data, relative to the end. */
    readonly start: number,
    private readonly endUnix: number,
  ) {
    this.interval = install.scrape ?? 30;
  }

  unixTime(t: number): number {
    return Math.round(this.endUnix + t);
  }

  toMs(times: Float64Array): Float64Array {
    return times.map((t) => Math.round((this.endUnix + t) * 1000));
  }

  /** The scrapes of a target that is visited `offset` seconds into each interval. */
  times(from: number, until: number, offset: number): Float64Array {
    const first = Math.ceil((Math.max(from, this.start) - offset) / this.interval);
    const last = Math.ceil((Math.min(until, 0) - offset) / this.interval);
    const all = new Float64Array(Math.max(0, last - first)).map((_, i) => (first + i) * this.interval + offset);
    const { outages } = this.install;
    return outages ? all.filter((t) => !outages.some(([down, up]) => t >= down && t < up)) : all;
  }

  store(name: string, labels: SimulatedLabels, timesMs: Float64Array, values: Float64Array): void {
    const { drop, copies = [{}], relabel } = this.install;
    if (timesMs.length === 0 || drop?.test(name)) return;
    for (const copy of copies) {
      const scraped = { ...labels, ...copy };
      const pairs = Object.entries<string | undefined>({ __name__: name, ...(relabel?.(name, scraped) ?? scraped) })
        .filter((pair): pair is [string, string] => pair[1] !== undefined && pair[1] !== "")
        .sort(([a], [b]) => (a < b ? -1 : 1));
      this.sink.add(pairs, timesMs, values);
    }
  }

  /** A series of kube-state-metrics, marked stale on the first scrape that no longer lists it. */
  state(name: string, labels: SimulatedLabels, value: StateSeries[2], from = this.start, until = 0): void {
    if (this.lastStateTimes?.from !== from || this.lastStateTimes.until !== until) {
      const times = this.times(from, until < 0 ? until + this.interval : 0, STATE_SCRAPE_OFFSET);
      this.lastStateTimes = { from, until, times, timesMs: this.toMs(times) };
    }
    const { times, timesMs } = this.lastStateTimes;
    const values = typeof value === "function" ? times.map(value) : new Float64Array(times.length).fill(value);
    if ((times.at(-1) ?? -Infinity) >= until) values[values.length - 1] = Number.NaN;
    this.store(name, this.withStateTarget(labels), timesMs, values);
  }

  private withStateTarget(labels: SimulatedLabels): SimulatedLabels {
    if (this.install.honorLabels ?? true) return { ...STATE_TARGET, ...labels };
    const moved = Object.entries(labels).map(([key, value]) => [key in STATE_TARGET ? `exported_${key}` : key, value]);
    return { ...Object.fromEntries(moved), ...STATE_TARGET };
  }
}
