import { getOrAdd } from "../../lib/collections.ts";
import type { MemoryPair } from "../../model/heap-pair.ts";
import { FIELD_KEYS, FIELDS_IN_YAML_ORDER, isCpu, type ResourceField } from "../../model/resources.ts";
import type { LoadedRecommendation } from "../advice/reply.ts";
import type { ConfigMaps } from "../heap/config-maps.ts";
import { type FoundHeap, findHeap } from "../heap/find.ts";
import type { FlagChange } from "../heap/pairing.ts";
import { NO_LAUNCH } from "../pods/launch.ts";
import type { Container, PodTemplate, Skip } from "../pods/pod.ts";
import { describeWhere, type FileDocument } from "../repository/source-file.ts";
import { type Path, pathKey, YamlProblem } from "../yaml/document.ts";
import { pathsSharing } from "../yaml/locate.ts";
import { pathOf, type ResolvedValue, type Slot, Slots } from "./slots.ts";

/** Why a pod keeps its values. It has no cause if there is nothing to report. */
export interface SkipReason {
  cause?: Skip["cause"];
  reason: string;
}

/** A pod, and what is decided for it. */
export interface PlannedPod {
  template: PodTemplate;
  containers: PlannedContainer[];
  skip?: SkipReason | undefined;
}

export interface PlannedContainer {
  pod: PlannedPod;
  spec: Container;
  /** None for a container that does not run yet, or that is excluded. */
  advice: LoadedRecommendation | undefined;
  resources: Record<ResourceField, ContainerResource>;
  heap: PlannedHeap;
}

export interface PlannedHeap extends FoundHeap {
  /** Set if the heap and the memory resources change together. */
  pair?: PlannedPair | undefined;
  /** Why the advised pair is not written. */
  refusal?: string | undefined;
  /** The flags are as the pair needs them already. */
  isWritten?: boolean;
  /** The pair is below the thresholds, so no lesser change of memory is made in its place. */
  isSmall?: boolean;
  /** The fields that keep their values for the heap's sake. */
  held: ResourceField[];
  notes: string[];
}

interface PlannedPair extends MemoryPair {
  changes: FlagChange[];
  /** The heap that the flags give as they are. */
  fromBytes: number;
  /** What the heap's size rests on. */
  basis: string;
  /** The comment for the request and the limit. */
  reason: string;
}

/** One request or limit of one container. */
export interface ContainerResource extends ResolvedValue {
  container: PlannedContainer;
  field: ResourceField;
  /** Set if its advice asks for a change, with the slot to write. */
  goal?: { value: number | null; slot: Slot } | undefined;
}

export function resourcesOf({ containers }: PlannedPod): ContainerResource[] {
  return containers.flatMap(({ resources }) => FIELDS_IN_YAML_ORDER.map((field) => resources[field]));
}

export function changesFlags({ heap }: PlannedContainer): boolean {
  return heap.pair !== undefined && heap.pair.changes.length > 0;
}

/** The pair that decides this field, if one does. */
export function pairFor({ heap }: PlannedContainer, field: ResourceField): PlannedPair | undefined {
  return isCpu(field) ? undefined : heap.pair;
}

export function readPods(
  templates: PodTemplate[],
  configMaps: ConfigMaps,
  onlyHoldsAnchors: (key: string | undefined) => boolean,
): PlannedPod[] {
  const slots = new Slots();
  const read = (template: PodTemplate): PlannedPod => readPod(template, slots, configMaps);
  const pods = templates.map(read);
  return [...pods, ...otherAnchorReaders(pods, onlyHoldsAnchors).map(read)];
}

function readPod(template: PodTemplate, slots: Slots, configMaps: ConfigMaps): PlannedPod {
  const pod: PlannedPod = { template, containers: [] };
  const own = new Map(template.workload?.items.filter((item) => !item.injected).map((item) => [item.container, item]));
  pod.containers = template.containers.map((spec) => {
    const heap: PlannedHeap = { ...findHeap(spec, template, configMaps), held: [], notes: [] };
    const container = { pod, spec, advice: own.get(spec.name), resources: {}, heap } as PlannedContainer;
    for (const field of FIELDS_IN_YAML_ORDER)
      container.resources[field] = { ...slots.read(spec, field, template.isValues), container, field };
    return container;
  });
  return pod;
}

/**
 * Whatever else reads the pods' slots through an anchor. A resources block counts as a pod with no advice.
 * Any other reader, such as a variable that repeats the memory limit, locks the slot.
 */
function otherAnchorReaders(pods: PlannedPod[], onlyHoldsAnchors: (key: string | undefined) => boolean): PodTemplate[] {
  const known = new Map<FileDocument, Set<string>>();
  const aliased = new Set<Slot>();
  for (const { container, field, writable } of pods.flatMap(resourcesOf)) {
    for (const { slot } of writable) if (slot.document.hasAliases) aliased.add(slot);
    for (const layer of container.spec.layers.filter(({ document }) => document.hasAliases)) {
      getOrAdd(known, layer.document, () => new Set()).add(pathKey(pathOf(layer, field) ?? []));
    }
  }

  const readers: PodTemplate[] = [];
  for (const slot of aliased) {
    const { document } = slot;
    const paths = known.get(document) as Set<string>;
    for (const path of readersOf(slot)) {
      if (paths.has(pathKey(path)) || onlyHoldsAnchors(path[0])) continue;
      if (FIELDS_IN_YAML_ORDER.some((field) => pathKey(FIELD_KEYS[field]) === pathKey(path.slice(-2)))) {
        const block = path.slice(0, -2);
        for (const field of FIELDS_IN_YAML_ORDER) paths.add(pathKey([...block, ...FIELD_KEYS[field]]));
        readers.push(templateAt(slot, block));
      } else {
        slot.locked ??= `${path.join(".")} shares it through an anchor. If nothing reads ${path[0]}, list it in manifests.anchorKeys`;
      }
    }
  }
  return readers;
}

function readersOf(slot: Slot): Path[] {
  try {
    return pathsSharing(slot.document, slot.path);
  } catch (error) {
    if (!(error instanceof YamlProblem)) throw error;
    slot.locked ??= `${describeWhere(slot.document.where(error.offset))} shares it, and ${error.message}`;
    return [];
  }
}

function templateAt({ document, where }: Slot, path: Path): PodTemplate {
  const name = path.join(".");
  const layers = [{ document, path, covers: [], mode: "merge" as const }];
  return {
    title: `${name} (if nothing reads ${path[0]}, list it in manifests.anchorKeys)`,
    where,
    containers: [
      { name, list: "containers", where, layers, livenessProbe: false, startupProbe: false, launch: NO_LAUNCH },
    ],
    volumes: [],
    route: [],
    workload: undefined,
    obstacle: undefined,
    isValues: false,
  };
}
