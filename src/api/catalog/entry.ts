import { setImmediate as yieldToRequests } from "node:timers/promises";
import { batches, groupBy } from "../../lib/collections.ts";
import type { Recommendation, RecommendationRow, SnoozeNote } from "../../model/schemas/recommendation.ts";
import type { Totals } from "../../model/schemas/totals.ts";
import { type Countable, sharesOf } from "../../model/totals.ts";
import { type Generation, readPublished } from "../../store/advice/generations.ts";
import type { Database } from "../../store/database.ts";
import type { Item } from "../schemas/replies.ts";

/** An item as the API holds it: the bytes to send, and only the fields that filter, sort or add up. */
export interface IndexedRecommendation extends Countable, Pick<Recommendation, "container" | "team" | "replicas"> {
  unitId: number;
  workloadId: number;
  generation: Generation;
  snooze: SnoozeNote | null;
  /** Unique, and in the order of names. */
  key: string;
  searchText: string;
  share: Totals;
  json: Buffer;
}

type Unshared = Omit<IndexedRecommendation, "share">;

const NOT_SNOOZED = ',"snooze":null}';
const ENTRIES_BETWEEN_YIELDS = 500;

/** A generation's entries by workload. It works in small pieces, so requests are answered meanwhile. */
export async function loadWorkloads(db: Database, generation: Generation): Promise<IndexedRecommendation[][]> {
  const entries: Unshared[] = [];
  for await (const rows of readPublished(db, generation)) {
    const bodies = pack(rows.map(({ json }) => json.slice(0, -1) + NOT_SNOOZED));
    entries.push(...rows.map((row, index) => toEntry(row, bodies[index] as Buffer, generation)));
  }
  const workloads: IndexedRecommendation[][] = [];
  const grouped = groupBy(entries, (entry) => entry.workloadId).values();
  for (const batch of batches(grouped, ENTRIES_BETWEEN_YIELDS, (workload) => workload.length)) {
    workloads.push(...batch.map(withShares));
    await yieldToRequests();
  }
  return workloads;
}

export function withSnoozes(
  workload: IndexedRecommendation[],
  snoozes: ReadonlyMap<number, SnoozeNote>,
): IndexedRecommendation[] {
  if (!workload.some((entry) => snoozes.has(entry.unitId))) return workload;
  return withShares(
    workload.map((entry) => {
      const snooze = snoozes.get(entry.unitId);
      if (!snooze) return { ...entry };
      const tail = Buffer.from(`,"snooze":${JSON.stringify(snooze)}}`);
      return { ...entry, snooze, json: Buffer.concat([entry.json.subarray(0, -NOT_SNOOZED.length), tail]) };
    }),
  );
}

export function itemOf(entry: IndexedRecommendation): Item {
  return JSON.parse(entry.json.toString());
}

const COMMA = Buffer.from(",");

/** `{ ...fields, items }` as JSON, without serialising the items again. */
export function jsonWithItems(fields: object, entries: readonly IndexedRecommendation[]): Buffer {
  const parts: Buffer[] = [Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"items":[`)];
  for (const entry of entries) {
    if (parts.length > 1) parts.push(COMMA);
    parts.push(entry.json);
  }
  return Buffer.concat([...parts, Buffer.from("]}")]);
}

/** In one allocation, which goes back to the system with its generation. Thousands of small ones would not. */
function pack(texts: string[]): Buffer[] {
  const bytes = Buffer.allocUnsafeSlow(texts.reduce((size, text) => size + Buffer.byteLength(text), 0));
  let end = 0;
  return texts.map((text) => {
    const start = end;
    end += bytes.write(text, start);
    return bytes.subarray(start, end);
  });
}

function withShares(workload: Unshared[]): IndexedRecommendation[] {
  return [...sharesOf(workload)].map(([entry, share]) => Object.assign(entry, { share }));
}

function toEntry({ unitId, workloadId, item }: RecommendationRow, json: Buffer, generation: Generation): Unshared {
  const { cluster, namespace, kind, name, container, team } = item;
  return {
    unitId,
    workloadId,
    generation,
    cluster,
    namespace,
    kind,
    name,
    container,
    team,
    containerType: item.containerType,
    status: item.status,
    replicas: item.replicas,
    meanReplicas: item.meanReplicas,
    meanUsage: item.meanUsage,
    current: item.current,
    recommended: item.recommended,
    cost: item.cost,
    findings: item.findings.map(({ code, severity }) => ({ code, severity })),
    snooze: null,
    key: [namespace, name, kind, cluster, container, unitId].join("\0"),
    searchText: [`${namespace}/${name}`, container, kind, cluster, team ?? ""].join(" ").toLowerCase(),
    json,
  };
}
