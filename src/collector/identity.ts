import { groupBy } from "../lib/collections.ts";
import type { Source } from "../prometheus/source.ts";
import type { Labels } from "../prometheus/types.ts";
import type { Database } from "../store/database.ts";
import { addSource, findClusters, findSources, setWitness } from "../store/history/sources.ts";
import type { Listing } from "./listing.ts";
import { ownLabel, Reader, selectPods } from "./reader.ts";

/** A pod that the source reported at a time. A source's witnesses are stored, and tell it from another cluster. */
interface Witness {
  namespace: string;
  pod: string;
  uid: string;
  at: number;
}

const WITNESSES_PER_NAMESPACE = 8;
const WITNESSES_KEPT = 400;
const WITNESSES_ASKED = 40;
// Not all, since a reply may lack a pod that was just starting.
const AGREEMENT = 0.9;

export function sourceKey(source: Source): string {
  return source.name ?? source.prometheus.address;
}

/** A cluster keeps the spelling under which its history and snoozes are stored. */
export async function openReader(db: Database, source: Source): Promise<Reader> {
  return new Reader(source, source.ignoresCase ? await findClusters(db, sourceKey(source)) : []);
}

/** The stored source that this server is now. Behind a port-forward, the same URL is another cluster tomorrow. */
export async function identifySource(
  db: Database,
  reader: Reader,
  namespaces: readonly string[],
  listings: readonly Listing[],
): Promise<number> {
  const key = sourceKey(reader.source);
  const listed = listings.flatMap(({ pods, at }) => pods.map((labels) => witnessIn(labels, at)));
  const fresh = sample(listed);
  for (;;) {
    const candidates = await findSources(db, key);
    for (const { id, witness } of candidates) {
      const stored = witness as Witness[];
      if (!(await isSameSource(reader, stored, namespaces, listed))) continue;
      await setWitness(db, id, renew(stored, fresh));
      return id;
    }
    const added = await addSource(db, key, fresh, candidates.length);
    if (added !== undefined) return added;
  }
}

async function isSameSource(
  reader: Reader,
  stored: readonly Witness[],
  namespaces: readonly string[],
  listed: readonly Witness[],
): Promise<boolean> {
  const inScope = stored.filter(({ namespace }) => namespaces.includes(namespace));
  const usable = inScope.length > 0 ? inScope : stored;
  const at = Math.max(...usable.map((witness) => witness.at));
  const witnesses = evenly(
    usable.filter((witness) => witness.at === at),
    WITNESSES_ASKED,
  );
  if (witnesses.length === 0) return true;
  if (shareFound(witnesses, listed) >= AGREEMENT) return true;

  const query = { file: "state", metric: "kube_pod_owner" };
  const replies = await Promise.all(selectPods(witnesses).map(({ selection }) => reader.instant(query, selection, at)));
  const reported = replies.flat().map(({ labels }) => witnessIn(labels, at));
  if (shareFound(witnesses, reported) >= AGREEMENT) return true;
  const others = await reader.instant(
    { ...query, file: "pod-count" },
    { namespaces: inScope.length > 0 ? namespaces : [] },
    at,
  );
  if (others.length > 0) return false;

  // The server no longer has that time. A name is trusted; a bare URL needs a pod that has lived on.
  return reader.source.name !== undefined || shareFound(usable, listed) > 0;
}

function witnessIn(labels: Labels, at: number): Witness {
  return { namespace: ownLabel(labels, "namespace"), pod: ownLabel(labels, "pod"), uid: labels.uid ?? "", at };
}

function shareFound(witnesses: readonly Witness[], among: readonly Witness[]): number {
  const nameOf = ({ namespace, pod, uid }: Witness): string => `${namespace}/${pod}/${uid}`;
  const names = new Set(among.map(nameOf));
  return witnesses.filter((witness) => names.has(nameOf(witness))).length / witnesses.length;
}

function evenly<Item>(items: readonly Item[], count: number): Item[] {
  const stride = Math.ceil(items.length / count);
  return items.filter((_, i) => i % stride === 0);
}

function sample(listed: readonly Witness[]): Witness[] {
  const namespaces = [...groupBy(listed, ({ namespace }) => namespace).values()];
  return evenly(
    namespaces.flatMap((pods) => evenly(pods, WITNESSES_PER_NAMESPACE)),
    WITNESSES_KEPT,
  );
}

/** Each namespace keeps its latest witnesses, which the server will hold the longest. */
function renew(stored: readonly Witness[], fresh: readonly Witness[]): Witness[] {
  const sets = [fresh, stored].flatMap((witnesses) => [...groupBy(witnesses, ({ namespace }) => namespace).values()]);
  const latestFirst = sets.sort((a, b) => (b[0]?.at ?? 0) - (a[0]?.at ?? 0));
  const byNamespace = groupBy(latestFirst, (set) => set[0]?.namespace);
  return [...byNamespace.values()].flatMap(([latest = []]) => latest).slice(0, WITNESSES_KEPT);
}
