import { containerListOf, podSpecPath } from "../../model/pod-template.ts";
import { FIELD_KEYS, FIELDS_IN_YAML_ORDER } from "../../model/resources.ts";
import type { LoadedRecommendation } from "../advice/reply.ts";
import { isOwnChange } from "../advice/workloads.ts";
import { patchedResources } from "./resources.ts";

type Operation = { op: "test" | "add" | "remove"; path: string; value?: unknown };

/** Prometheus does not know the order of a pod's containers. The one named as the workload is usually the first. */
export function inLikelyOrder(items: LoadedRecommendation[]): LoadedRecommendation[] {
  const rank = ({ container, name }: LoadedRecommendation): number =>
    container === name ? 0 : `-${name}-`.includes(`-${container}-`) ? 1 : 2;
  return items.toSorted((a, b) => rank(a) - rank(b));
}

/** Every assumption is a `test`, so where one is wrong the whole patch fails and nothing changes. */
export function jsonPatch(own: LoadedRecommendation[]): Operation[] {
  const ordered = inLikelyOrder(own);
  return ordered.filter(isOwnChange).flatMap((item) => {
    const list = containerListOf(item.containerType);
    const index = ordered.filter((other) => containerListOf(other.containerType) === list).indexOf(item);
    const container = `/${[...podSpecPath(item.kind), list, index].join("/")}`;
    return [
      { op: "test", path: `${container}/name`, value: item.container },
      ...resize(item, `${container}/resources`),
    ];
  });
}

function resize(item: LoadedRecommendation, path: string): Operation[] {
  const resources = patchedResources(item);
  const setNow = FIELDS_IN_YAML_ORDER.filter((field) => item.current[field] !== null).map(
    (field): string => FIELD_KEYS[field][0],
  );
  if (setNow.length === 0) return addWhereAbsent(path, resources);
  return Object.entries(resources).flatMap(([section, values]): Operation[] => {
    if (!setNow.includes(section)) return addWhereAbsent(`${path}/${section}`, values);
    return Object.entries(values).map(([name, value]) =>
      value === null
        ? { op: "remove", path: `${path}/${section}/${name}` }
        : { op: "add", path: `${path}/${section}/${name}`, value },
    );
  });
}

// `add` replaces what is there, such as a GPU limit. Kubernetes and Kustomize both take an absent key as null.
function addWhereAbsent(path: string, value: unknown): Operation[] {
  return [
    { op: "test", path, value: null },
    { op: "add", path, value },
  ];
}
