import type { ManifestSettings } from "../../config/sections/manifests.ts";
import { compareText, distinct, distinctValues } from "../../lib/collections.ts";
import { type ResourceField, sameValue } from "../../model/resources.ts";
import { type WorkloadId, workloadIdOf } from "../../model/workload.ts";
import { type AdvisedWorkload, isOwnChange } from "../advice/workloads.ts";
import { findInstances } from "../pods/instances.ts";
import { matchInstances } from "../pods/match.ts";
import type { Skip } from "../pods/pod.ts";
import { findValuesPods } from "../pods/values.ts";
import { Repository } from "../repository/repository.ts";
import type { SourceFile, Where } from "../repository/source-file.ts";
import type { EditedFile } from "../repository/write.ts";
import { type EditedDocuments, editDocuments, editedFiles, reasonOf } from "./documents.ts";
import { type GoalSettings, isInScope, setGoals, valueBefore } from "./goals.ts";
import { type ContainerResource, type PlannedPod, readPods, resourcesOf, type SkipReason } from "./model.ts";
import { faultOf, ownSkipReason, sharingNote, type Thresholds } from "./validate.ts";
import { type FieldWrite, planWrites, type Writes } from "./writes.ts";

export interface EditSettings extends GoalSettings {
  manifests: ManifestSettings;
  defaultNamespace: string | undefined;
  thresholds: Thresholds;
}

export interface FieldChange {
  subject: string;
  workload: WorkloadId | null;
  container: string;
  field: ResourceField;
  from: number | null;
  to: number | null;
  reason: string;
  /** In the file as it was. */
  where: Where;
}

export interface EditPlan {
  files: EditedFile[];
  changes: FieldChange[];
  skipped: Skip[];
  /** Workloads in the files that have advice. */
  found: number;
  /** Workloads in the files that have none. */
  withoutAdvice: number;
  /** Workloads with a change due that are not in the files. */
  elsewhere: number;
}

/** Works out the new text of each file, and writes nothing. */
export function planEdit(paths: readonly string[], workloads: AdvisedWorkload[], settings: EditSettings): EditPlan {
  const { manifests, defaultNamespace } = settings;
  const repository = new Repository(paths, manifests.ignore);
  const { instances, templates } = findInstances(repository);
  const valuesPods = findValuesPods(repository, manifests.values, workloads);
  const mapped = new Set(valuesPods.map(({ workload }) => workload));
  const manifestPods = matchInstances(repository, instances, workloads, { rules: manifests.paths, defaultNamespace });
  const podTemplates = [
    ...valuesPods,
    // A mapping says where a workload's values are, whatever manifests there are too.
    ...manifestPods.filter(({ workload }) => !mapped.has(workload)),
  ];

  const pods = readPods(podTemplates, manifests.anchorKeys);
  const cuts = pods.flatMap((pod) => setGoals(pod, settings));
  const { writes, edited } = solve(pods, settings);

  const found = new Set(podTemplates.flatMap(({ workload }) => workload ?? []));
  const elsewhere = workloads.filter(
    (workload) => !found.has(workload) && isInScope(workload, settings.namespaces) && workload.items.some(isOwnChange),
  ).length;
  const skipped = [
    ...cuts,
    ...pods.flatMap((pod) => skipOf(pod, writes)),
    ...(elsewhere > 0 ? templates.map(templateSkip) : []),
  ];
  return {
    files: editedFiles(edited).sort((a, b) => compareText(a.file.name, b.file.name)),
    // A link, or an overlay for each cluster, can bring the same pod twice.
    changes: distinctValues(pods.flatMap(resourcesOf).flatMap((resource) => changeOf(resource, writes.get(resource)))),
    skipped: distinctValues(skipped),
    found: found.size,
    withoutAdvice: podTemplates.filter(({ workload, obstacle }) => !workload && !obstacle).length,
    elsewhere,
  };
}

function skipOf(pod: PlannedPod, writes: Writes): Skip[] {
  const { title: subject, where } = pod.template;
  const { cause, reason } = pod.skip ?? { cause: "shared", reason: sharingNote(pod, writes, true) };
  return cause && reason ? [{ cause, subject, where, reason }] : [];
}

function templateSkip(file: SourceFile): Skip {
  const reason = "it is a template. Map its values file in manifests.values";
  return { cause: "uncertain", subject: "This file", where: file.where(0), reason };
}

function changeOf(resource: ContainerResource, write: FieldWrite | undefined): FieldChange[] {
  if (!write?.changes) return [];
  const { container, field } = resource;
  const { title, workload } = container.pod.template;
  const from =
    write.value === null ? (resource.value ?? container.advice?.current[field] ?? null) : valueBefore(resource);
  if (sameValue(field, from, write.value)) return [];
  return [
    {
      subject: title,
      workload: workload ? workloadIdOf(workload) : null,
      container: container.spec.name,
      field,
      from,
      to: write.value,
      reason: reasonOf(write),
      where: write.slot.where,
    },
  ];
}

interface Solution extends Pick<EditedDocuments, "edited"> {
  writes: Writes;
}

/**
 * Skips pods until the remaining writes harm none. A skipped pod wants the values that it has, which can
 * undo the cuts of those that share them, so each skip means planning again.
 */
function solve(pods: PlannedPod[], { thresholds, include }: EditSettings): Solution {
  for (;;) {
    const writes = planWrites(pods);
    const skips = pods.map((pod) => !pod.skip && ownSkipReason(pod, writes, thresholds, include));
    if (skips.some(Boolean)) {
      for (const [index, pod] of pods.entries()) pod.skip ??= skips[index] || undefined;
      continue;
    }

    const faulty = new Map<FieldWrite, string>();
    for (const pod of pods) {
      const fault = faultOf(pod, writes);
      if (!fault) continue;
      const reason = `in ${pod.template.title}, ${fault}. Give the workloads that share values their own`;
      for (const write of resourcesOf(pod).map((resource) => writes.get(resource)))
        if (write?.changes) faulty.set(write, reason);
    }
    if (skipRequesters(faulty, "shared")) continue;

    const changes = distinct(writes.values()).filter((write) => write.changes);
    const { edited, failures } = editDocuments(changes, writes, pods.flatMap(resourcesOf));
    if (!skipRequesters(failures, "uncertain")) return { writes, edited };
  }
}

function skipRequesters(reasons: Map<FieldWrite, string>, cause: SkipReason["cause"]): boolean {
  for (const [write, reason] of reasons) for (const pod of write.requestedBy) pod.skip ??= { cause, reason };
  return reasons.size > 0;
}
