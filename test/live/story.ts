import { DAY, floorTo, HOUR, MINUTE, systemClock } from "../../src/lib/time.ts";
import type { WorkloadId } from "../../src/model/workload.ts";
import type { LiveCluster } from "./cluster/cluster.ts";
import { SCRAPE_SECONDS } from "./cluster/monitoring.ts";
import { NAMESPACE, RESIZES, SETTINGS, SLOW_START, WORKLOADS } from "./workloads.ts";

// Throttling, restarts and changes of resources are kept by the clock hour, and an outcome compares a whole hour before
// a change with one after it. So the node runs for some minutes in each of four hours, and its clock skips the rest.

/** Tomorrow at noon, so that the node's clock is always ahead of the control plane's, and no run meets a midnight. */
export const ADVISED_AT = floorTo(systemClock(), DAY) + DAY + 12 * HOUR;
export const BOOTED_AT = ADVISED_AT - 2 * HOUR;
export const STARTED_AT = ADVISED_AT - HOUR - 5 * MINUTE;
export const RESUMED_AT = ADVISED_AT - 5 * MINUTE;
export const JUDGED_AT = ADVISED_AT + 2 * HOUR;
export const REJOINED_AT = JUDGED_AT - 2.5 * MINUTE;

export function podsOf(cluster: LiveCluster, name: string) {
  const selection = ["get", "pods", "--all-namespaces", `--selector=app=${name}`, "--output=json"];
  return JSON.parse(cluster.kubectl([...selection, "--sort-by=.metadata.creationTimestamp"])).items;
}

export function statusesOf({ status }) {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
}

export function isReady({ status }) {
  return status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
}

/** Starts the workloads, and returns once each has done what it is there for. */
export async function runWorkloads(cluster: LiveCluster) {
  const untilSomePod = (name: string, what: string, test: (pod) => boolean) =>
    cluster.until(`a pod of ${name} ${what}`, () => podsOf(cluster, name).find(test));

  cluster.apply(SETTINGS);
  cluster.skipTo(STARTED_AT);
  cluster.apply([SLOW_START]);
  await untilSomePod("slow-start", "is ready", isReady);
  cluster.apply(WORKLOADS);

  for (const name of ["leak", "leaking-sidecar", "killed-at-start", "crash-loop"]) {
    await untilSomePod(name, "has restarted", (pod) => statusesOf(pod).some(({ restartCount }) => restartCount > 0));
  }
  await untilSomePod("evicted", "is evicted", ({ status }) => status.reason === "Evicted");
  for (const name of ["with-sidecar", "throttled", "page-cache"]) await untilSomePod(name, "is ready", isReady);
  for (const [name, memory] of Object.entries(RESIZES)) {
    const pod = await untilSomePod(name, "is ready", isReady);
    const resize = { spec: { containers: [{ name: "app", resources: { requests: { memory }, limits: { memory } } }] } };
    const patch = ["--subresource=resize", `--patch=${JSON.stringify(resize)}`];
    cluster.kubectl(["patch", "pod", pod.metadata.name, `--namespace=${NAMESPACE}`, ...patch]);
  }
}

/** Waits until only pods of the new template are left, and all are ready. */
export async function untilRolledOut(cluster: LiveCluster, workloads: WorkloadId[]) {
  for (const { namespace, kind, name } of workloads.filter(({ kind }) => kind !== "CronJob")) {
    const status = ["rollout", "status", `${kind}/${name}`, `--namespace=${namespace}`, "--timeout=5s"];
    await cluster.until(`${name} is rolled out`, () => cluster.kubectl(status) && podsOf(cluster, name).length === 1);
  }
  // So that the change falls in this hour.
  await cluster.waitFor((await cluster.now()) + 2 * SCRAPE_SECONDS);
}
