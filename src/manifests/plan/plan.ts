import type { ManifestSettings } from "../../config/sections/manifests.ts";
import { compareText, distinctValues } from "../../lib/collections.ts";
import { anyGlob } from "../../lib/glob.ts";
import { type ResourceField, sameValue } from "../../model/resources.ts";
import { type WorkloadId, workloadIdOf } from "../../model/workload.ts";
import { type AdvisedWorkload, isOwnChange } from "../advice/workloads.ts";
import { ConfigMaps } from "../heap/config-maps.ts";
import { flagText } from "../heap/syntax.ts";
import { findInstances } from "../pods/instances.ts";
import { matchInstances } from "../pods/match.ts";
import type { Skip } from "../pods/pod.ts";
import { findValuesPods } from "../pods/values.ts";
import { Repository } from "../repository/repository.ts";
import type { SourceFile, Where } from "../repository/source-file.ts";
import type { EditedFile } from "../repository/write.ts";
import { editedFiles, reasonOf } from "./documents.ts";
import { type GoalSettings, isInScope, valueBefore } from "./goals.ts";
import { type ContainerResource, type PlannedContainer, type PlannedPod, readPods } from "./model.ts";
import { solve } from "./solve.ts";
import { sharingNote, type Thresholds } from "./validate.ts";
import type { FieldWrite, Writes } from "./writes.ts";

export interface EditSettings extends GoalSettings {
  manifests: ManifestSettings;
  defaultNamespace: string | undefined;
  thresholds: Thresholds;
}

export type FieldChange = ChangeInFile &
  ({ field: ResourceField; from: number | null; to: number | null } | { field: "heap"; from: string; to: string });

interface ChangeInFile {
  subject: string;
  workload: WorkloadId | null;
  container: string;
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

  const onlyHoldsAnchors = anyGlob(manifests.anchorKeys);
  const pods = readPods(podTemplates, new ConfigMaps(repository), onlyHoldsAnchors);
  const { writes, edited, cuts } = solve(pods, { ...settings, onlyHoldsAnchors });
  const changes = pods
    .flatMap(({ containers }) => containers)
    .flatMap((container) => [
      ...Object.values(container.resources).flatMap((resource) => changeOf(resource, writes.get(resource))),
      ...flagChangesOf(container),
    ]);

  const found = new Set(podTemplates.flatMap(({ workload }) => workload ?? []));
  const elsewhere = workloads.filter(
    (workload) => !found.has(workload) && isInScope(workload, settings.namespaces) && workload.items.some(isOwnChange),
  ).length;
  const skipped = [
    ...cuts,
    ...pods.flatMap((pod) => heapNotesOf(pod, settings)),
    ...pods.flatMap((pod) => skipOf(pod, writes)),
    ...(elsewhere > 0 ? templates.map(templateSkip) : []),
  ];
  return {
    files: editedFiles(edited).sort((a, b) => compareText(a.file.name, b.file.name)),
    // A link, or an overlay for each cluster, can bring the same pod twice.
    changes: distinctValues(changes),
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

/** A pod that is skipped for a cause of its own has that listed instead. */
function heapNotesOf({ template, containers, skip }: PlannedPod, { namespaces }: EditSettings): Skip[] {
  const { title: subject, where, workload } = template;
  if (!workload || workload.setAside || !isInScope(workload, namespaces)) return [];
  if (skip?.cause === "uncertain" || skip?.cause === "set-aside") return [];
  return containers.flatMap(({ heap }) =>
    heap.notes.map((reason) => ({ cause: "needs-person", subject, where, reason })),
  );
}

function flagChangesOf({ pod, spec, heap }: PlannedContainer): FieldChange[] {
  const { title: subject, workload } = pod.template;
  return (heap.pair?.changes ?? []).map(({ flag, value }) => ({
    subject,
    workload: workload ? workloadIdOf(workload) : null,
    container: spec.name,
    field: "heap",
    from: flagText(flag),
    to: flagText({ ...flag, value }),
    reason: heap.pair?.basis ?? "",
    where: flag.where,
  }));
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
