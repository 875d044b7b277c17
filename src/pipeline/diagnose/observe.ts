import { OF_CONTAINERS } from "../../collector/container-metrics.ts";
import { ownLabel, type Query, type Reader } from "../../collector/reader.ts";
import type { Selection } from "../../collector/selection.ts";
import { distinct } from "../../lib/collections.ts";
import { DAY, floorTo, HOUR, MINUTE, WEEK } from "../../lib/time.ts";
import { matcher, promql } from "../../prometheus/promql.ts";
import type { Labels, Sample } from "../../prometheus/types.ts";
import { CPU, LIMITS, MEMORY, METRICS, OWNER, PHASE } from "./metric-catalog.ts";

/** Series by the value of the cluster label. */
export type Counts = ReadonlyMap<string, number>;

export interface ObservedPod {
  cluster: string;
  /** As `namespace/pod`. */
  name: string;
  labels: Labels;
  /** How many series say the same. */
  copies: number;
}

export interface Observations {
  /** Earlier than the time asked for, if an exporter had fallen silent by then. */
  at: number;
  silent: { metric: string; lastSeen: number }[];
  counts: ReadonlyMap<string, Counts>;
  cpuLimits: Counts;
  /** A row for each container. */
  usage: ObservedPod[];
  owners: ObservedPod[];
  running: ObservedPod[];
  historyDays: number;
  /** In the cluster that is scraped least often. */
  scrapeIntervalSeconds: number | null;
  /** The labels of one memory series, of a container or not. */
  usageExample: Labels | undefined;
  /** A label other than the configured one that seems to tell clusters apart. */
  otherClusterLabel: { label: string; values: number } | undefined;
}

const ALL: Selection = { namespaces: [] };
const USAGE = { metric: MEMORY, matchers: OF_CONTAINERS };
const HISTORY_PROBES_DAYS = [30, 14, 7, 6, 3, 1];
/** The range in queries/doctor-scrapes.promql. */
const SCRAPE_WINDOW = 20 * MINUTE;

async function countSeries(reader: Reader, query: Omit<Query, "file">, scope: Selection, at: number): Promise<Counts> {
  const counts = new Map<string, number>();
  for (const { labels, value } of await reader.instant({ ...query, file: "series-count" }, scope, at)) {
    const cluster = reader.clusterLabelOf(labels);
    counts.set(cluster, (counts.get(cluster) ?? 0) + value);
  }
  return counts;
}

/** Containers with usage at that time, in any namespace. */
export function countUsage(reader: Reader, at: number): Promise<Counts> {
  return countSeries(reader, USAGE, ALL, at);
}

/** Only instant queries, unless an exporter is silent: `serve` does this several times a day. */
export async function observe(reader: Reader, scope: Selection, asked: number): Promise<Observations> {
  const silent = await findSilent(reader, scope, asked);
  const at = Math.min(asked, ...silent.map(({ lastSeen }) => lastSeen));
  const pods = async (query: Query): Promise<ObservedPod[]> =>
    (await reader.instant(query, scope, at)).map((sample) => toPodRow(reader, sample));

  const owners = await pods({ file: "doctor-pods", metric: OWNER });
  for (const { labels } of owners) reader.noteLayout(labels);
  const [usage, running, counts, cpuLimits, scrapes, usageExample, historyDays] = await Promise.all([
    pods({ file: "doctor-usage", ...USAGE }),
    pods({ file: "doctor-pods", metric: PHASE, matchers: matcher("phase", "=", "Running") }),
    Promise.all(
      METRICS.map(async ({ name, clusterWide, ...rest }): Promise<[string, Counts]> => {
        return [name, await countSeries(reader, { ...rest, metric: name }, clusterWide ? ALL : scope, at)];
      }),
    ),
    countSeries(reader, { metric: LIMITS, matchers: matcher("resource", "=", "cpu") }, scope, at),
    reader.instant({ file: "doctor-scrapes", metric: CPU, matchers: OF_CONTAINERS }, scope, at),
    findExample(reader, scope, at),
    probeHistory(reader, asked),
  ]);
  const fewestScrapes = Math.min(...scrapes.map(({ value }) => Math.ceil(value)));
  return {
    at,
    silent,
    counts: new Map(counts),
    cpuLimits,
    usage,
    owners,
    running,
    historyDays,
    scrapeIntervalSeconds: scrapes.length > 0 ? Math.round(SCRAPE_WINDOW / fewestScrapes) : null,
    usageExample,
    otherClusterLabel: await findOtherClusterLabel(reader, usageExample ?? {}, at),
  };
}

function toPodRow(reader: Reader, { labels, value }: Sample): ObservedPod {
  const name = `${ownLabel(labels, "namespace")}/${ownLabel(labels, "pod")}`;
  return { cluster: reader.clusterLabelOf(labels), name, labels, copies: value };
}

/** An exporter with no series now, but some in the past week, is down rather than not set up. */
async function findSilent(reader: Reader, scope: Selection, at: number): Promise<Observations["silent"]> {
  const silent: Observations["silent"] = [];
  for (const query of [USAGE, { metric: OWNER }]) {
    if ((await countSeries(reader, query, scope, at)).size > 0) continue;
    const grid = { start: floorTo(at, HOUR) - WEEK, end: floorTo(at, HOUR), step: HOUR };
    const series = await reader.range({ ...query, file: "series-count" }, scope, grid);
    const last = Math.max(-1, ...series.map(({ values }) => values.findLastIndex((value) => value > 0)));
    if (last >= 0) silent.push({ metric: query.metric, lastSeen: grid.start + (last + 1) * HOUR });
  }
  return silent;
}

/** A series with an image is a container's, and shows more than one of a pod or of the node. */
async function findExample(reader: Reader, scope: Selection, at: number): Promise<Labels | undefined> {
  for (const matchers of [matcher("image", "!=", ""), ""]) {
    const [example] = await reader.instant({ file: "doctor-example", metric: MEMORY, matchers }, scope, at);
    if (example) return example.labels;
  }
  return undefined;
}

async function probeHistory(reader: Reader, at: number): Promise<number> {
  for (const days of HISTORY_PROBES_DAYS) {
    if ((await countUsage(reader, at - days * DAY + 5 * MINUTE)).size > 0) return days;
  }
  return 0;
}

async function findOtherClusterLabel(
  { source }: Reader,
  example: Labels,
  at: number,
): Promise<Observations["otherClusterLabel"]> {
  if (source.clusterLabel in example) return undefined;
  for (const label of Object.keys(example).filter((name) => /^\w*cluster\w*$/i.test(name))) {
    const query = promql("series-count", { clusterLabel: label, metric: OWNER, matchers: "" });
    const values = distinct((await source.prometheus.query(query, at)).flatMap(({ labels }) => labels[label] ?? []));
    if (values.length > 1) return { label, values: values.length };
  }
  return undefined;
}
