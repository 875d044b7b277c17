import { getOrAdd } from "../../lib/collections.ts";
import type { TimeRange } from "../../lib/time.ts";
import { type WorkloadId, workloadKey } from "../../model/workload.ts";
import { matcher } from "../../prometheus/promql.ts";
import type { Labels } from "../../prometheus/types.ts";
import type { DirectoryWorkload } from "../directory.ts";
import { isRefusal } from "../reader.ts";
import type { Run } from "../run.ts";
import type { Selection } from "../selection.ts";
import { shardSome } from "../shards.ts";
import type { StateReader } from "./state-reader.ts";
import type { WorkloadSnapshot } from "./types.ts";

// Micrometer and client_java 1, client_java 0 and the JMX exporter, and OpenTelemetry.
const WELL_KNOWN = ["jvm_memory_max_bytes", "jvm_memory_bytes_max", "jvm_memory_limit_bytes"];

const ANY_JVM_METRIC = { matchers: matcher("__name__", "=~", "jvm_.+") };

interface JvmInput {
  run: Run;
  state: StateReader;
  window: TimeRange;
  fetched: TimeRange;
  previous: ReadonlyMap<string, WorkloadSnapshot>;
}

/** The `container` labels of the `jvm_*` series of each workload that has any, by the workload's key. */
export async function readJvmContainers(
  { run, state, window, fetched, previous }: JvmInput,
  existing: readonly WorkloadId[],
): Promise<Map<string, Set<string>>> {
  const { reader, directory } = run;
  const found = new Map<string, Set<string>>();
  const note = (rows: Labels[]): void => {
    for (const labels of rows) {
      const workload = directory.podOf(labels)?.workload;
      if (workload) getOrAdd(found, workloadKey(workload), () => new Set()).add(labels.container ?? "");
    }
  };
  const selectionsOf = (ids: readonly WorkloadId[]): Selection[] => {
    const unsettled = ids.filter((id) => !found.has(workloadKey(id))).flatMap((id) => directory.findWorkload(id) ?? []);
    return shardSome(unsettled, Number.POSITIVE_INFINITY).map((shard) => shard.selection);
  };

  // A workload that is not always running shows itself only in the past, and one that is new here in any of it.
  const intermittent = existing.filter((id) => {
    const isRunning = run.running.has(directory.findWorkload(id) as DirectoryWorkload);
    return !isRunning || id.kind === "CronJob" || id.kind === "Group";
  });
  const range = intermittent.some((id) => !previous.has(workloadKey(id))) ? window : fetched;
  await directory.load(range);
  const scope = { namespaces: run.namespaces };
  note(
    await reader.list(
      WELL_KNOWN.map((metric) => ({ metric })),
      scope,
      range,
    ),
  );

  // Any other name takes a pattern, which would be costly on the pods already found.
  try {
    for (const selection of found.size === 0 ? [scope] : selectionsOf(existing)) {
      note((await state.within(selection)({ file: "jvm-pods" })).map(({ labels }) => labels));
    }
    for (const selection of selectionsOf(intermittent)) note(await reader.list([ANY_JVM_METRIC], selection, range));
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  return found;
}
