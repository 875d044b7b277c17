import { getOrAdd } from "../../collections.ts";
import { workloadKey } from "../../kubernetes/workload.ts";
import type { Labels } from "../../prometheus/types.ts";
import type { TimeRange } from "../../time.ts";
import type { Workload } from "../directory.ts";
import { isRefusal } from "../reader.ts";
import type { Run } from "../run.ts";
import { shardSome } from "../shards.ts";
import type { StateReader } from "./state-reader.ts";

// Micrometer and client_java 1, client_java 0 and the JMX exporter, and OpenTelemetry.
const WELL_KNOWN = ["jvm_memory_max_bytes", "jvm_memory_bytes_max", "jvm_memory_limit_bytes"];

/** The `container` labels of the `jvm_*` series of each workload that has any, by the workload's key. */
export async function readJvmContainers(
  run: Run,
  state: StateReader,
  range: TimeRange,
  listed: readonly Workload[],
): Promise<Map<string, Set<string>>> {
  const found = new Map<string, Set<string>>();
  const note = (labels: Labels): void => {
    const workload = run.directory.podOf(labels)?.workload;
    if (workload) getOrAdd(found, workloadKey(workload), () => new Set()).add(labels.container ?? "");
  };
  const queries = WELL_KNOWN.map((metric) => ({ metric }));
  const scope = { namespaces: run.namespaces };
  for (const labels of await run.reader.list(queries, scope, range)) note(labels);

  // Any other name takes a pattern, which would be costly on the pods already found.
  const others = listed.filter((workload) => !found.has(workloadKey(workload)));
  const selections =
    found.size === 0 ? [scope] : shardSome(others, Number.POSITIVE_INFINITY).map((shard) => shard.selection);
  try {
    for (const selection of selections) {
      for (const { labels } of await state.within(selection)({ file: "jvm-pods" })) note(labels);
    }
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  return found;
}
