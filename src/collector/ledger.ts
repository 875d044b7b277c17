import { createHash } from "node:crypto";
import type { GroupRule } from "../config/sections/groups.ts";
import { HOUR, STEP, type TimeRange } from "../lib/time.ts";
import { mergeRanges, subtractRanges } from "../lib/time-ranges.ts";
import { type WorkloadId, workloadKey } from "../model/workload.ts";
import type { Database } from "../store/database.ts";
import { type Coverage, readCoverage, recordCoverage } from "../store/history/ledger.ts";
import type { Listing } from "./listing.ts";

/** Layers of signals are named after their columns and how often they are read. */
export type LayerName = "usage" | "coarse-peaks" | "kills" | "health" | "changes" | `${string}/${number}h`;

const EVERYTHING = "";
/** Samples arrive late, so the last steps before the end of the data are fetched again. */
const UNSETTLED = 2 * STEP;
/** How long a cluster that has fallen silent is waited for, in case its samples are only held up. */
export const LONGEST_DELAY = 6 * HOUR;

interface LedgerKey {
  sourceId: number;
  /** Empty for all. */
  namespaces: readonly string[];
  /** With other values of these, the same pods fold into other units, so nothing counts as covered. */
  folding: { clusterLabel: string; groups: readonly GroupRule[] };
  at: number;
}

/** What the store has and lacks, for one run. */
export class Ledger {
  readonly #key: LedgerKey;
  readonly #suffix: string;
  #coverage: ReadonlyMap<string, Coverage> = new Map();
  readonly #listedUntil = new Map<string, number>();
  #dataEnds: number;
  #ownerlessFrom = Number.POSITIVE_INFINITY;

  private constructor(key: LedgerKey) {
    const { clusterLabel, groups } = key.folding;
    const folding = JSON.stringify([clusterLabel, groups.map(({ name, labels }) => [name, labels])]);
    this.#key = key;
    this.#suffix = createHash("sha256").update(folding).digest("hex").slice(0, 8);
    this.#dataEnds = key.at;
  }

  static async read(db: Database, key: LedgerKey): Promise<Ledger> {
    const ledger = new Ledger(key);
    ledger.#coverage = await readCoverage(db, key.sourceId);
    return ledger;
  }

  get scopes(): readonly string[] {
    return this.#key.namespaces.length > 0 ? this.#key.namespaces : [EVERYTHING];
  }

  /** The parts of `range` that none of `layers` covers, in any of the run's namespaces. */
  missing(layers: readonly LayerName[], range: TimeRange): TimeRange[] {
    return mergeRanges(this.scopes.flatMap((scope) => this.#gaps(layers, [EVERYTHING, scope], range)));
  }

  missingFor(layer: LayerName, workload: WorkloadId, range: TimeRange): TimeRange[] {
    return this.#gaps([layer], [EVERYTHING, workload.namespace, workloadKey(workload)], range);
  }

  /** Some of the data stops at this time, so what follows is not yet final. */
  noteDataEnds(at: number): void {
    this.#dataEnds = Math.min(this.#dataEnds, at);
  }

  noteListing({ clusterLabel, at }: Listing): void {
    this.#listedUntil.set(clusterLabel, at);
    this.noteDataEnds(at);
  }

  /** Pods that began while kube-state-metrics was down get their owners when it returns, however long that takes. */
  noteOrphans(clusterLabels: readonly string[], range: TimeRange): void {
    const isSilent = (cluster: string): boolean => (this.#listedUntil.get(cluster) ?? range.end) < range.end;
    if (clusterLabels.some(isSilent)) this.#ownerlessFrom = Math.min(this.#ownerlessFrom, range.start);
  }

  async record(tx: Database, layer: LayerName, scopes: readonly string[], range: TimeRange): Promise<void> {
    const settled = Math.max(this.#dataEnds - UNSETTLED, this.#key.at - LONGEST_DELAY);
    const covered = { start: range.start, end: Math.min(range.end, settled, this.#ownerlessFrom) };
    await recordCoverage(tx, this.#key.sourceId, this.#storedName(layer), scopes, covered);
  }

  #gaps(layers: readonly LayerName[], scopes: readonly string[], range: TimeRange): TimeRange[] {
    return subtractRanges(
      range,
      layers.flatMap((layer) =>
        scopes.flatMap((scope) => this.#coverage.get(this.#storedName(layer))?.get(scope) ?? []),
      ),
    );
  }

  #storedName(layer: LayerName): string {
    return `${layer}:${this.#suffix}`;
  }
}
