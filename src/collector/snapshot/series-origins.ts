import { groupBy } from "../../lib/collections.ts";
import type { TimeRange } from "../../lib/time.ts";
import type { Labels } from "../../prometheus/types.ts";
import type { DirectoryPod } from "../directory.ts";
import { RELAYED_LABELS } from "../heap-queries.ts";
import { ownLabel } from "../reader.ts";
import type { Run } from "../run.ts";

interface Origin {
  pods: DirectoryPod[];
  /** The series does not name its pod and cluster as the kubelet does, so it could be another's. */
  isIndirect: boolean;
}

// A collector that passes a series on adds its own pod, so the labels that it keeps for the source come first.
const POD_LABELS = ["k8s_pod_name", "exported_pod", "pod", "kubernetes_pod_name", "pod_name"];
const NAMESPACE_LABELS = ["k8s_namespace_name", "exported_namespace", "namespace", "kubernetes_namespace"];

/** Finds the pods that an application's series may come from. Its labels are whatever its owner and scrape job chose. */
export class SeriesOrigins {
  readonly #run: Run;
  readonly #range: TimeRange;
  readonly #clusterLabels: Set<string>;
  #byName: Map<string, DirectoryPod[]> | undefined;
  #byWorkloadName: Map<string, DirectoryPod[]> | undefined;
  #byAddress: Map<string, Labels[]> | undefined;

  constructor(run: Run, range: TimeRange) {
    this.#run = run;
    this.#range = range;
    this.#clusterLabels = new Set(run.directory.workloads.map(({ clusterLabel }) => clusterLabel));
  }

  async of(labels: Labels): Promise<Origin> {
    const { directory, reader } = this.#run;
    const isRelayed = RELAYED_LABELS.some((label) => labels[label]);
    const exact = !isRelayed && directory.podOf(labels);
    if (exact && (labels.k8s_pod_name ?? exact.pod) === exact.pod) return { pods: [exact], isIndirect: false };

    // A value that is no cluster's is the application's own, such as the name of an Elasticsearch cluster.
    const cluster = reader.clusterLabelOf(labels);
    const inCluster = (pods: DirectoryPod[] = []): DirectoryPod[] =>
      pods.filter(({ workload }) => workload.clusterLabel === cluster || !this.#clusterLabels.has(cluster));
    const valuesOf = (names: string[]): string[] => names.flatMap((name) => labels[name] ?? []);
    const [namespaces, names] = [valuesOf(NAMESPACE_LABELS), valuesOf(POD_LABELS)];

    this.#byName ??= this.#podsBy(({ pod }) => pod);
    for (const name of names) {
      const pods = namespaces.flatMap((namespace) => inCluster(this.#byName?.get(`${namespace}/${name}`)));
      if (pods.length > 0) return { pods, isIndirect: true };
    }
    if (names.length > 0) return { pods: [], isIndirect: true };

    const service = labels.service ?? labels.kubernetes_name ?? "";
    const atAddress = inCluster(await this.#podsAt(labels.instance ?? "")).filter(
      ({ namespace }) => namespaces.length === 0 || namespaces.includes(namespace),
    );
    this.#byWorkloadName ??= this.#podsBy(({ workload }) => workload.name);
    const namesakes = namespaces.flatMap((namespace) =>
      inCluster(this.#byWorkloadName?.get(`${namespace}/${service}`)),
    );
    // Addresses are used again, so among several pods the Service's name decides.
    const both = atAddress.filter((pod) => namesakes.includes(pod));
    return { pods: [both, atAddress, namesakes].find((pods) => pods.length > 0) ?? [], isIndirect: true };
  }

  #podsBy(nameOf: (pod: DirectoryPod) => string): Map<string, DirectoryPod[]> {
    const pods = this.#run.directory.workloads.flatMap((workload) => workload.pods);
    return groupBy(pods, (pod) => `${pod.namespace}/${nameOf(pod)}`);
  }

  async #podsAt(instance: string): Promise<DirectoryPod[]> {
    const { reader, directory, namespaces } = this.#run;
    const address = /^(?:\[([\da-f:]+)\]|([\d.]+))(?::\d+)?$/i.exec(instance);
    if (!address) return [];
    this.#byAddress ??= groupBy(
      await reader.list([{ metric: "kube_pod_info" }], { namespaces }, this.#range),
      (labels) => ownLabel(labels, "pod_ip"),
    );
    return (this.#byAddress.get(address[1] ?? address[2] ?? "") ?? []).flatMap(
      (labels) => directory.podOf(labels) ?? [],
    );
  }
}
