import { isMap, isScalar, isSeq } from "yaml";
import {
  isNull,
  type MapNode,
  type Path,
  type YamlDocument,
  type YamlNode,
  type YamlPair,
  YamlProblem,
} from "./document.ts";

/** How far a path leads. */
export interface Location {
  /** The value, or else the mapping or null that lacks the next key. `null` in an empty document. */
  node: YamlNode | null;
  /** The entry whose value `node` is, unless it is the root or in a list. */
  entry: YamlPair | undefined;
  /** The keys that are not there. */
  missing: Path;
}

export function locate(document: YamlDocument, path: Path): Location {
  let node = document.root;
  let entry: YamlPair | undefined;
  for (const [depth, key] of path.entries()) {
    const reached = { node, entry, missing: path.slice(depth) };
    if (!node || isNull(node)) return reached;
    if (isMap(node)) {
      entry = document.entries(node).get(key);
      if (!entry) return reached;
      const { pair, ambiguous } = entry;
      if (ambiguous) throw new YamlProblem(`"${key}" is set twice`, pair.key.range[0]);
      if (!pair.value) throw new YamlProblem(`"${key}" has no value`, pair.key.range[0]);
      node = document.resolve(pair.value);
    } else {
      const item: YamlNode = node;
      const next = isSeq(item) && /^\d+$/.test(key) ? item.items[Number(key)] : undefined;
      if (!next) throw new YamlProblem(`"${path[depth - 1] ?? "the document"}" is not a mapping`, item.range[0]);
      entry = undefined;
      node = document.resolve(next);
    }
  }
  return { node, entry, missing: [] };
}

/** The nodes in which the missing keys would be found if they were added, the one that wins first. */
export function hostsOf(document: YamlDocument, { node, missing }: Location): (YamlNode | null)[] {
  const withMerged = (map: MapNode): MapNode[] => [map, ...document.mergedMaps(map).flatMap(withMerged)];
  return missing.length > 0 && isMap(node) ? withMerged(node) : [node];
}

/** Every path whose value changes when the one at `path` is set. */
export function pathsSharing(document: YamlDocument, path: Path): Path[] {
  const { node, missing } = locate(document, path);
  if (!node || !document.hasAliases) return [path];
  return document
    .pathsOf(node)
    .map((shared) => [...shared, ...missing])
    .filter((shared) => hostsOf(document, locate(document, shared)).includes(node));
}

/** A scalar as it is written, since `1e3` or `010` is text to Kubernetes. Null if unset, `undefined` if absent. */
export function textAt({ node, missing }: Location): string | null | undefined {
  if (!node || missing.length > 0) return undefined;
  if (!isScalar(node)) throw new YamlProblem("a single value is expected here", node.range[0]);
  return node.value === null ? null : node.source;
}
