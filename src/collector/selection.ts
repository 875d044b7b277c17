import { anyOf, escapeRegex, joinMatchers, matcher } from "../prometheus/promql.ts";

/** Which series a query asks for. It may match more than is wanted: replies are filtered by owner. */
export interface Selection {
  /** The value of the cluster label, which is "" where there is none. */
  cluster?: string;
  /** Empty for all. */
  namespaces: readonly string[];
  /** What "all" amounts to, where that is known, so that it can be halved by namespace. */
  knownNamespaces?: readonly string[];
  podNames?: readonly string[];
  podPrefixes?: readonly string[];
  /** The sides taken in successive halvings by name, after the server refused the whole. */
  halves?: readonly boolean[];
}

/** Where a series keeps its labels. Prometheus renames those that clash with the scrape target's own. */
export interface Layout {
  namespace: "namespace" | "exported_namespace";
  pod: "pod" | "exported_pod";
}

export const PLAIN_LAYOUT: Layout = { namespace: "namespace", pod: "pod" };
export const ALL_LAYOUTS: readonly Layout[] = [
  PLAIN_LAYOUT,
  { namespace: "exported_namespace", pod: "exported_pod" },
  { namespace: "exported_namespace", pod: "pod" },
  { namespace: "namespace", pod: "exported_pod" },
];

/** Names take this much of a query at most, which keeps it under 8,000 characters. */
export const NAME_BUDGET = 6000;

/** A name's share of `NAME_BUDGET`, with its escapes and separators. */
export function nameCost(name: string): number {
  return JSON.stringify(escapeRegex(name)).length + 1;
}

export interface SelectorLabels {
  cluster: string;
  namespace: string;
  /** Names the object that the series is about, such as `pod` or `replicaset`. */
  subject: string;
}

export function matchersOf(selection: Selection, labels: SelectorLabels): string {
  const { cluster, namespaces, podNames, podPrefixes, halves = [] } = selection;
  return joinMatchers(
    cluster === undefined ? "" : matcher(labels.cluster, "=", cluster),
    namespaces.length > 0 ? anyOf(labels.namespace, namespaces) : "",
    podNames ? anyOf(labels.subject, podNames) : "",
    podPrefixes ? withPrefix(labels.subject, podPrefixes) : "",
    ...halves.map((side, depth) => matcher(labels.subject, side ? "=~" : "!~", halvingPattern(depth))),
  );
}

export function withPrefix(label: string, prefixes: readonly string[]): string {
  const alternatives = prefixes.map(escapeRegex).join("|");
  return matcher(label, "=~", prefixes.length === 1 ? `${alternatives}.*` : `(?:${alternatives}).*`);
}

const NAME_ENDINGS = [..."0123456789bcdfghjklmnpqrstvwxzaeiouy"];
const HALVINGS_PER_CHARACTER = 4;
const MAX_HALVINGS = 4 * HALVINGS_PER_CHARACTER;

/** Generated names end in random characters, so each bit of a last character's place halves them evenly. */
function halvingPattern(depth: number): string {
  const characters = NAME_ENDINGS.filter((_, place) => (place >> (depth % HALVINGS_PER_CHARACTER)) & 1);
  return `.*[${characters.join("")}]${".".repeat(Math.floor(depth / HALVINGS_PER_CHARACTER))}`;
}

/** Two selections that together match the same series: by namespace, then by name. None if it is too small. */
export function halve(selection: Selection): Selection[] {
  const { knownNamespaces = [], podNames, halves = [] } = selection;
  const fits = knownNamespaces.reduce((cost, name) => cost + nameCost(name), 0) <= NAME_BUDGET;
  const namespaces = selection.namespaces.length === 0 && fits ? knownNamespaces : selection.namespaces;
  if (podNames?.length === 1 && namespaces.length === 1) return [];
  if (namespaces.length > 1) return inTwo(namespaces).map((half) => ({ ...selection, namespaces: half }));
  if (podNames && podNames.length > 1) return inTwo(podNames).map((half) => ({ ...selection, podNames: half }));
  if (halves.length === MAX_HALVINGS) return [];
  return [true, false].map((side) => ({ ...selection, halves: [...halves, side] }));
}

function inTwo(names: readonly string[]): string[][] {
  const middle = Math.ceil(names.length / 2);
  return [names.slice(0, middle), names.slice(middle)];
}

export function commonPrefix(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.slice(0, length);
}
