import { MINUTE } from "../../lib/time.ts";
import type { ScheduledPod, Simulation } from "./pod.ts";
import type { SimulatedHeap, SimulatedLabels } from "./scenario.ts";
import { phase } from "./shapes.ts";

const SCRAPE_OFFSET = 3;
/** No multiple of a scrape interval, so that samples fall all over the cycle. */
const COLLECTION_PERIOD = 7.3 * MINUTE;
const GO_WITHOUT_LIMIT = 2 ** 63;

type HeapSample = Record<"live" | "used" | "size" | "ceiling" | "gcSeconds", number>;
type Exported = [metric: string, labels: SimulatedLabels, read: (heap: HeapSample) => number];

const [OLD, EDEN] = ["G1 Old Gen", "G1 Eden Space"];
const METASPACE_BYTES = 9e7;

/** The names and labels that the real libraries give, as test/runtimes shows them. */
const LIBRARIES: Record<SimulatedHeap["library"], Exported[]> = {
  micrometer: [
    ["jvm_gc_live_data_size_bytes", {}, ({ live }) => live],
    ["jvm_memory_used_bytes", { area: "heap", id: OLD }, ({ live }) => live],
    ["jvm_memory_used_bytes", { area: "heap", id: EDEN }, ({ used, live }) => used - live],
    ["jvm_memory_used_bytes", { area: "nonheap", id: "Metaspace" }, () => METASPACE_BYTES],
    ["jvm_memory_committed_bytes", { area: "heap", id: OLD }, ({ size }) => size / 2],
    ["jvm_memory_committed_bytes", { area: "heap", id: EDEN }, ({ size }) => size / 2],
    ["jvm_memory_max_bytes", { area: "heap", id: OLD }, ({ ceiling }) => ceiling],
    ["jvm_memory_max_bytes", { area: "heap", id: EDEN }, () => -1],
    ["jvm_gc_pause_seconds_sum", { action: "end of minor GC" }, ({ gcSeconds }) => gcSeconds],
  ],
  client_java: [
    ["jvm_memory_pool_collection_used_bytes", { pool: OLD }, ({ live }) => live],
    ["jvm_memory_used_bytes", { area: "heap" }, ({ used }) => used],
    ["jvm_memory_committed_bytes", { area: "heap" }, ({ size }) => size],
    ["jvm_memory_max_bytes", { area: "heap" }, ({ ceiling }) => ceiling],
    ["jvm_memory_max_bytes", { area: "nonheap" }, () => -1],
    ["jvm_gc_collection_seconds_sum", { gc: "G1 Young Generation" }, ({ gcSeconds }) => gcSeconds],
  ],
  "prom-client": [
    ["nodejs_heap_size_used_bytes", {}, ({ used }) => used],
    ["nodejs_heap_size_total_bytes", {}, ({ size }) => size],
    ["nodejs_gc_duration_seconds_sum", { kind: "major" }, ({ gcSeconds }) => gcSeconds],
  ],
  "prometheus-net": [["dotnet_total_memory_bytes", {}, ({ used }) => used]],
  client_golang: [
    ["go_gc_heap_live_bytes", {}, ({ live }) => live],
    ["go_memstats_heap_alloc_bytes", {}, ({ used }) => used],
    ["go_gc_gomemlimit_bytes", {}, ({ ceiling }) => ceiling],
  ],
};

/** Writes what a container's runtime says of its own heap. */
export function writeHeap(
  { scraper, random }: Simulation,
  pod: ScheduledPod,
  container: string,
  heap: SimulatedHeap,
): void {
  const times = scraper.times(pod.from, pod.until + scraper.interval, SCRAPE_OFFSET);
  let gcSeconds = 0;
  const samples = [...times].map((t): HeapSample => {
    const at = { t, age: t - pod.from, replica: pod.replica, revision: pod.revision, random };
    const [live, size] = [Math.round(heap.live(at)), Math.round(heap.size(at))];
    gcSeconds += scraper.interval * (heap.gcShare?.(at) ?? 0.002);
    const used = Math.round(live + Math.max(0, size - live) * phase(at.age, COLLECTION_PERIOD));
    return { live, used, size, ceiling: heap.ceiling?.(at) ?? GO_WITHOUT_LIMIT, gcSeconds };
  });
  // A StatefulSet's pods reuse their names, so only the instance tells their series apart.
  const target = { ...pod.labels, container, job: "application", instance: `${pod.uid}:8080`, ...heap.labels };
  const timesMs = scraper.toMs(times);
  for (const [metric, labels, read] of LIBRARIES[heap.library]) {
    const values = Float64Array.from(samples, read);
    // The first scrape after the pod has gone marks its series stale.
    if ((times.at(-1) ?? -Infinity) >= pod.until) values[values.length - 1] = Number.NaN;
    scraper.store(metric, { ...target, ...labels }, timesMs, values);
  }
}
