import type { Policy } from "../config/policies.ts";
import type { ContainerFacts } from "../model/facts.ts";
import { sizeOf } from "../model/resources.ts";
import type { HourColumn } from "../model/timeline.ts";
import { isBatch } from "../model/workload.ts";
import { joinMatchers, matcher } from "../prometheus/promql.ts";
import type { UnitExtremes } from "../store/history/extremes.ts";
import { OF_CONTAINERS } from "./container-metrics.ts";
import type { Query } from "./reader.ts";
import type { WorkloadSnapshot } from "./snapshot/types.ts";

/** A container, with what its stored usage says without being decoded. */
export interface ContainerSummary extends Pick<UnitExtremes, "memoryPeakBytes" | "throttledShare"> {
  workload: WorkloadSnapshot;
  facts: ContainerFacts;
  policy: Policy;
  /** Its earlier resources matter: trouble may have followed a cut, or usage belies the spec. */
  isTroubled: boolean;
}

/** A series that is kept as one hour column. Where a workload has several pods, the highest value counts. */
export interface Signal extends Query {
  column: HourColumn;
  /** The series is the pod's, and is stored with each of its containers. */
  isOfPod?: true;
  /** What is lost without its metric. `doctor` looks for those that have this, and prints it after "Without it, ". */
  cost?: string;
}

const HIGH_WATER_MARK = {
  column: "highWaterMark",
  metric: "container_memory_max_usage_bytes",
  cost: "a memory peak between two scrapes is not noticed",
} as const;
const MEMORY_WITH_CACHE = {
  column: "memoryWithCache",
  metric: "container_memory_usage_bytes",
  cost: "page cache can be mistaken for a peak between two scrapes",
} as const;

const THREADS = {
  column: "threads",
  metric: "container_threads",
  cost: "a JVM or Node.js with a private image and no metrics of its own is not recognised",
} as const;

/** Read for every container, but only about once a day: reading a series whole adds a sixth to the cost of a first scan. */
export const SAMPLED_SIGNALS: readonly Signal[] = [
  {
    column: "anyReady",
    file: "sample",
    metric: "kube_pod_container_status_ready",
    cost: "a container that is never ready looks healthy",
  },
  { column: "anyReady", file: "sample", metric: "kube_pod_init_container_status_ready" },
  { ...HIGH_WATER_MARK, file: "sample", matchers: OF_CONTAINERS },
  { ...MEMORY_WITH_CACHE, file: "sample", matchers: OF_CONTAINERS },
  { ...THREADS, file: "sample", matchers: OF_CONTAINERS },
  {
    column: "podMemory",
    file: "sample",
    metric: "container_memory_working_set_bytes",
    // The pause container's series has no container either, but it has an image. The node's own cgroups add one row
    // without a pod, which costs far less than `pod!=""`.
    matchers: joinMatchers(matcher("container", "=", ""), matcher("image", "=", "")),
    isOfPod: true,
    cost: "memory that only the pod's cgroup shows is not noticed",
  },
];

interface HourlySignals {
  signals: readonly Signal[];
  isWanted(container: ContainerSummary): boolean;
}

/** Read for every hour of the window, but only for the workloads that need them. */
export const HOURLY_SIGNALS: readonly HourlySignals[] = [
  {
    // Near its limit, a working set may be page cache.
    signals: [
      { column: "rssPeak", file: "hourly-peak", metric: "container_memory_rss" },
      {
        column: "activeFilePeak",
        file: "hourly-peak",
        metric: "container_memory_total_active_file_bytes",
        cost: "page cache cannot be told from a memory-backed volume",
      },
    ],
    isWanted: ({ memoryPeakBytes, facts, policy }) =>
      (memoryPeakBytes ?? 0) >
      policy.pageCacheAbove *
        sizeOf("memoryLimitBytes", facts.enforced?.memoryLimitBytes ?? facts.resources.memoryLimitBytes),
  },
  {
    // A daily sample would miss their runs.
    signals: [HIGH_WATER_MARK, MEMORY_WITH_CACHE, THREADS].map((signal) => ({ ...signal, file: "hourly-peak" })),
    isWanted: ({ workload }) => isBatch(workload.kind),
  },
];
