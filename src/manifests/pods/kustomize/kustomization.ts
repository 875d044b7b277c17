import { realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { KUSTOMIZATION_NAMES, type Repository, statsOf } from "../../repository/repository.ts";
import type { Value } from "../../repository/value.ts";
import { rootsOf } from "../objects.ts";

export interface Kustomization {
  root: Value;
  isComponent: boolean;
  resources: Reference[];
  components: Reference[];
  /** Every file and kustomization that it names. */
  references: string[];
}

export interface Reference {
  /** A file's real path; for a folder, that of its kustomization. `undefined` if it is remote or missing. */
  path: string | undefined;
  isFolder: boolean;
}

function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((path) => statsOf(path)?.isFile());
}

export function referenceAt(entry: Value): Reference {
  const named = entry.text && resolve(dirname(entry.document.file.path), entry.text);
  const stats = named ? statsOf(named) : undefined;
  const isFolder = stats?.isDirectory() ?? false;
  const path = named && stats && (isFolder ? kustomizationIn(named) : named);
  return { path: path ? realpathSync(path) : undefined, isFolder };
}

export function readKustomization(repository: Repository, path: string): Kustomization {
  const file = repository.read(path);
  const roots = rootsOf(file);
  const root = roots.find((value) => value.isSet) ?? (roots[0] as Value);
  const listed = (...keys: string[]): Value[] => keys.flatMap((key) => root.items(key));
  const resources = listed("resources", "bases").map(referenceAt);
  const components = listed("components").map(referenceAt);
  const patches = listed("patches", "patchesJson6902", "patchesStrategicMerge").map((entry) =>
    referenceAt(entry.text ? entry : entry.get("path")),
  );
  const references = [...resources, ...components, ...patches].flatMap((reference) => reference.path ?? []);
  return { root, isComponent: root.get("kind").text === "Component", resources, components, references };
}
