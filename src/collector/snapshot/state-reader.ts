import type { Labels, Sample } from "../../prometheus/types.ts";
import { STEP, type TimeRange } from "../../time.ts";
import { ownLabel, type PodSpan, type Query, type Reader, selectPods } from "../reader.ts";
import type { Selection } from "../selection.ts";

export type StateQuery = Omit<Query, "file"> & { file?: string };
export type Fetch = (query: StateQuery) => Promise<Sample[]>;

/** Reads kube-state-metrics at one time, for the clusters that were listed at that time. */
export class StateReader {
  readonly reader: Reader;
  readonly at: number;
  readonly #clusterLabels: ReadonlySet<string>;

  constructor(reader: Reader, clusterLabels: readonly string[], at: number) {
    this.reader = reader;
    this.#clusterLabels = new Set(clusterLabels);
    this.at = at;
  }

  within(selection: Selection): Fetch {
    return async (query) => this.#ours(await this.reader.instant({ file: "state", ...query }, selection, this.at));
  }

  ofPods(pods: readonly { namespace: string; pod: string }[]): Fetch {
    return async (query) =>
      (await Promise.all(selectPods(pods).map(({ selection }) => this.within(selection)(query)))).flat();
  }

  /** For pods that are gone: their values in the last step in which each had any. */
  ofPastPods(spans: readonly PodSpan[], range: TimeRange): Fetch {
    return async (query) => {
      const grid = { ...range, step: STEP };
      const found = await this.reader.rangeOfPods({ ...query, file: "state-last" }, spans, grid);
      const last = found.map(({ labels, values }) => {
        const step = values.findLastIndex((value) => !Number.isNaN(value));
        return { labels, value: values[step] as number, step };
      });
      return this.#ours(last.filter(({ step }) => step >= 0).sort((a, b) => a.step - b.step));
    };
  }

  clusterOf(labels: Labels): string {
    return this.reader.clusterName(this.reader.clusterLabelOf(labels));
  }

  /** The key of the object that `subject` names, or of the namespace without it. */
  keyOf(labels: Labels, subject?: string): string {
    const name = subject ? ownLabel(labels, subject) : "";
    return objectKey({ cluster: this.clusterOf(labels), namespace: ownLabel(labels, "namespace") }, name);
  }

  #ours<Row extends Sample>(rows: Row[]): Row[] {
    return rows.filter(({ labels }) => this.#clusterLabels.has(this.reader.clusterLabelOf(labels)));
  }
}

export function objectKey({ cluster, namespace }: { cluster: string; namespace: string }, name = ""): string {
  return `${namespace}/${name}/${cluster}`;
}

export function kubernetesLabels(labels: Labels): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([name]) => name.startsWith("label_")));
}
