import { imageOf, resourcesOf, type ScheduledPod, type Simulation } from "./pod.ts";
import { hexDigits } from "./random.ts";
import type { Moment, SimulatedContainer, SimulatedLabels } from "./scenario.ts";

const PAGE_BYTES = 4096;
const CFS_PERIODS_PER_SECOND = 10;
const CFS_PERIOD_MICROSECONDS = 1e6 / CFS_PERIODS_PER_SECOND;
const PAUSE_CPU_SECONDS = 0.02;
const PAUSE_MEMORY_BYTES = 56 * PAGE_BYTES;

/** One life of a container, from its start to its exit. */
export interface ContainerRun {
  from: number;
  until: number;
  restartCount: number;
}

type SampledUsage = Record<"timesMs" | "cpu" | "memory" | "periods" | "throttled", Float64Array>;

/** cAdvisor stamps its own samples, so they jitter and never go stale. */
function sampleUsage(
  { scraper, random }: Simulation,
  pod: ScheduledPod,
  container: SimulatedContainer,
  run: ContainerRun,
): SampledUsage {
  const jitter = Math.min(12, scraper.interval / 2);
  const times = scraper
    .times(run.from + 5, run.until, (pod.nodeIndex * 2.3) % scraper.interval)
    .map((t) => Math.max(run.from + 1, t - random() * jitter));
  const column = (): Float64Array => new Float64Array(times.length);
  const usage = {
    timesMs: scraper.toMs(times),
    cpu: column(),
    memory: column(),
    periods: column(),
    throttled: column(),
  };
  const { cpuLimit = Infinity, memoryLimit = Infinity } = resourcesOf(container, pod);
  const t = Math.max(run.from, scraper.start - scraper.interval);
  const at: Moment = { t, age: 0, replica: pod.replica, revision: pod.revision, random };
  const total = { cpu: 0, periods: 0, throttled: 0 };
  times.forEach((time, index) => {
    const elapsed = time - at.t;
    at.t = time;
    at.age = time - run.from;
    total.cpu += Math.min(container.cpu(at), cpuLimit) * elapsed;
    usage.cpu[index] = Math.round(total.cpu * 1e6) / 1e6;
    usage.memory[index] = Math.round(Math.min(container.memory(at), memoryLimit) / PAGE_BYTES) * PAGE_BYTES;
    total.periods += elapsed * CFS_PERIODS_PER_SECOND;
    usage.periods[index] = Math.round(total.periods);
    total.throttled += elapsed * CFS_PERIODS_PER_SECOND * (container.throttled?.(at) ?? 0);
    usage.throttled[index] = Math.round(total.throttled);
  });
  return usage;
}

/** Writes what the kubelet reports of one run, and returns the container's id. */
export function writeUsage(
  simulation: Simulation,
  pod: ScheduledPod,
  container: SimulatedContainer,
  run: ContainerRun,
): string {
  const { scraper, random } = simulation;
  const { timesMs, cpu, memory, periods, throttled } = sampleUsage(simulation, pod, container, run);
  const podCgroup = `/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod${pod.uid.replaceAll("-", "_")}.slice`;
  const cgroupOf = (id: string): string => `${podCgroup}/cri-containerd-${id}.scope`;
  const target = {
    ...pod.labels,
    node: pod.node,
    job: "kubelet",
    service: "kubelet",
    metrics_path: "/metrics/cadvisor",
    instance: `10.0.1.${pod.nodeIndex}:10250`,
  };
  const store = (name: string, labels: SimulatedLabels, values: Float64Array): void =>
    scraper.store(name, { ...target, ...labels }, timesMs, values);
  const storeUsage = (labels: SimulatedLabels, cpuSeconds: Float64Array, workingSet: Float64Array): void => {
    store("container_cpu_usage_seconds_total", { ...labels, cpu: "total" }, cpuSeconds);
    store("container_memory_working_set_bytes", labels, workingSet);
  };

  const id = hexDigits(random, 64);
  const own = { container: container.name, id: cgroupOf(id), name: id, image: imageOf(container, pod) };
  const rss = memory.map((bytes) => Math.round(bytes * (container.rss ?? 0.95)));
  const { cpuLimit, memoryLimit = 0 } = resourcesOf(container, pod);
  const storeConstant = (name: string, value: number): void =>
    store(name, own, new Float64Array(timesMs.length).fill(value));
  storeUsage(own, cpu, memory);
  store("container_memory_rss", own, rss);
  storeConstant("container_start_time_seconds", scraper.unixTime(run.from));
  if (container.threads || scraper.install.everySeries) storeConstant("container_threads", container.threads ?? 1);
  if (cpuLimit) {
    store("container_cpu_cfs_periods_total", own, periods);
    store("container_cpu_cfs_throttled_periods_total", own, throttled);
  }
  if (scraper.install.everySeries) {
    let mark = 0;
    const marks = memory.map((bytes) => {
      mark = Math.max(mark, bytes);
      return mark;
    });
    store("container_memory_usage_bytes", own, memory);
    store("container_memory_max_usage_bytes", own, marks);
    storeConstant("container_oom_events_total", 0);
    storeConstant("container_spec_memory_limit_bytes", memoryLimit);
    storeConstant("container_spec_cpu_period", CFS_PERIOD_MICROSECONDS);
    if (cpuLimit) storeConstant("container_spec_cpu_quota", cpuLimit * CFS_PERIOD_MICROSECONDS);
  }

  // The rows of the whole pod and of its pause container, which a reader must leave out.
  if (run.restartCount === 0 && container === pod.containers.at(-1)) {
    const pause = { id: cgroupOf(hexDigits(random, 64)), image: "pause:3.10", name: hexDigits(random, 64) };
    const withPause = (labels: SimulatedLabels, share: number): void =>
      storeUsage(
        labels,
        cpu.map((seconds) => seconds * share + PAUSE_CPU_SECONDS),
        memory.map((bytes) => bytes * share + PAUSE_MEMORY_BYTES),
      );
    withPause({ id: podCgroup }, 1);
    withPause(pause, 0);
  }
  return id;
}
