import { getOrAdd } from "../../lib/collections.ts";
import { anyGlob } from "../../lib/glob.ts";
import { FIELD_KEYS, FIELDS, type ResourceField } from "../../model/resources.ts";
import type { Advice } from "../advice/workloads.ts";
import type { Container, PodTemplate, Skip } from "../pods/pod.ts";
import { describeWhere, type FileDocument } from "../repository/source-file.ts";
import { type Path, pathKey, YamlProblem } from "../yaml/document.ts";
import { pathsSharing } from "../yaml/locate.ts";
import { pathOf, type Reading, type Slot, Slots } from "./slots.ts";

/** Why a pod keeps its values. It has no cause if there is nothing to report. */
export interface Hold {
  cause?: Skip["cause"];
  reason: string;
}

/** A pod, and what is decided for it. */
export interface Party {
  pod: PodTemplate;
  members: Member[];
  hold?: Hold | undefined;
}

export interface Member {
  party: Party;
  container: Container;
  /** None for a container that does not run yet, or that is excluded. */
  advice: Advice | undefined;
  uses: Record<ResourceField, Use>;
}

/** One field of one container. */
export interface Use extends Reading {
  member: Member;
  field: ResourceField;
  /** Set if its advice asks for a change, with the slot to write. */
  goal?: { value: number | null; slot: Slot } | undefined;
}

export function usesOf({ members }: Party): Use[] {
  return members.flatMap(({ uses }) => FIELDS.map((field) => uses[field]));
}

export function readParties(pods: PodTemplate[], anchorKeys: string[]): Party[] {
  const slots = new Slots();
  const parties = pods.map((pod) => partyOf(pod, slots));
  return [...parties, ...strangersTo(parties, anyGlob(anchorKeys)).map((pod) => partyOf(pod, slots))];
}

function partyOf(pod: PodTemplate, slots: Slots): Party {
  const party: Party = { pod, members: [] };
  const own = new Map(pod.workload?.items.filter((item) => !item.injected).map((item) => [item.container, item]));
  party.members = pod.containers.map((container) => {
    const member = { party, container, advice: own.get(container.name), uses: {} } as Member;
    for (const field of FIELDS) member.uses[field] = { ...slots.read(container, field, pod.isValues), member, field };
    return member;
  });
  return party;
}

/**
 * Whatever else reads the pods' slots through an anchor. A resources block counts as a pod with no advice.
 * Any other reader, such as a variable that repeats the memory limit, locks the slot.
 */
function strangersTo(parties: Party[], onlyHoldsAnchors: (key: string | undefined) => boolean): PodTemplate[] {
  const known = new Map<FileDocument, Set<string>>();
  const aliased = new Set<Slot>();
  for (const { member, field, writable } of parties.flatMap(usesOf)) {
    for (const { slot } of writable) if (slot.document.hasAliases) aliased.add(slot);
    for (const layer of member.container.layers.filter(({ document }) => document.hasAliases)) {
      getOrAdd(known, layer.document, () => new Set()).add(pathKey(pathOf(layer, field) ?? []));
    }
  }

  const strangers: PodTemplate[] = [];
  for (const slot of aliased) {
    const { document } = slot;
    const paths = known.get(document) as Set<string>;
    for (const path of readersOf(slot)) {
      if (paths.has(pathKey(path)) || onlyHoldsAnchors(path[0])) continue;
      if (FIELDS.some((field) => pathKey(FIELD_KEYS[field]) === pathKey(path.slice(-2)))) {
        const block = path.slice(0, -2);
        for (const field of FIELDS) paths.add(pathKey([...block, ...FIELD_KEYS[field]]));
        strangers.push(strangerAt(slot, block));
      } else {
        slot.locked ??= `${path.join(".")} shares it through an anchor. If nothing reads ${path[0]}, list it in manifests.anchorKeys`;
      }
    }
  }
  return strangers;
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

function strangerAt({ document, where }: Slot, path: Path): PodTemplate {
  const name = path.join(".");
  const layers = [{ document, path, covers: [], mode: "merge" as const }];
  return {
    title: `${name} (if nothing reads ${path[0]}, list it in manifests.anchorKeys)`,
    where,
    containers: [{ name, list: "containers", where, layers, livenessProbe: false, startupProbe: false }],
    workload: undefined,
    obstacle: undefined,
    isValues: false,
  };
}
