import type { ManifestSettings } from "../../config/sections/manifests.ts";
import { compareText, distinctValues } from "../../lib/collections.ts";
import { type ResourceField, sameValue } from "../../model/resources.ts";
import type { WorkloadId } from "../../model/workload.ts";
import { troubleNote } from "../advice/trouble.ts";
import { type AdvisedWorkload, isOwnChange } from "../advice/workloads.ts";
import { findInstances } from "../pods/instances.ts";
import { matchInstances } from "../pods/match.ts";
import type { Skip } from "../pods/pod.ts";
import { findValuesPods } from "../pods/values.ts";
import { Repository } from "../repository/repository.ts";
import type { SourceFile, Where } from "../repository/source-file.ts";
import type { EditedFile } from "../repository/write.ts";
import { editedFiles, reasonOf } from "./documents.ts";
import { type GoalSettings, isInScope, setGoals, valueBefore } from "./goals.ts";
import { type Party, readParties, type Use, usesOf } from "./model.ts";
import { sharingNote, type Thresholds } from "./objections.ts";
import { solve } from "./solve.ts";
import type { FieldWrite } from "./writes.ts";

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
  const pods = [
    ...valuesPods,
    // A mapping says where a workload's values are, whatever manifests there are too.
    ...manifestPods.filter(({ workload }) => !mapped.has(workload)),
  ];

  const parties = readParties(pods, manifests.anchorKeys);
  const cuts = parties.flatMap((party) => setGoals(party, settings));
  const { writes, edited } = solve(parties, settings.thresholds, settings.include);

  const found = new Set(pods.flatMap(({ workload }) => workload ?? []));
  const elsewhere = workloads.filter(
    (workload) => !found.has(workload) && isInScope(workload, settings.namespaces) && workload.items.some(isOwnChange),
  ).length;
  const skipped = [
    ...cuts,
    ...parties.flatMap((party) => failedCuts(party, settings)),
    ...parties.flatMap((party) => skipOf(party, writes)),
    ...(elsewhere > 0 ? templates.map(templateSkip) : []),
  ];
  return {
    files: editedFiles(edited).sort((a, b) => compareText(a.file.name, b.file.name)),
    // A link, or an overlay for each cluster, can bring the same pod twice.
    changes: distinctValues(parties.flatMap(usesOf).flatMap((use) => changeOf(use, writes.get(use)))),
    skipped: distinctValues(skipped),
    found: found.size,
    withoutAdvice: pods.filter(({ workload, obstacle }) => !workload && !obstacle).length,
    elsewhere,
  };
}

function skipOf(party: Party, writes: Map<Use, FieldWrite>): Skip[] {
  const { title: subject, where } = party.pod;
  const { cause, reason } = party.hold ?? { cause: "shared", reason: sharingNote(party, writes, true) };
  return cause && reason ? [{ cause, subject, where, reason }] : [];
}

function failedCuts({ pod, members }: Party, { namespaces }: GoalSettings): Skip[] {
  return members.flatMap(({ advice }): Skip[] => {
    const note = advice && isInScope(advice, namespaces) ? troubleNote(advice) : undefined;
    return note?.leavesCut ? [{ cause: "needs-person", subject: pod.title, where: pod.where, reason: note.text }] : [];
  });
}

function templateSkip(file: SourceFile): Skip {
  const reason = "it is a template. Map its values file in manifests.values";
  return { cause: "uncertain", subject: "This file", where: file.where(0), reason };
}

function changeOf(use: Use, write: FieldWrite | undefined): FieldChange[] {
  if (!write?.changes) return [];
  const { member, field } = use;
  const { title, workload } = member.party.pod;
  const from = write.value === null ? (use.value ?? member.advice?.current[field] ?? null) : valueBefore(use);
  if (sameValue(field, from, write.value)) return [];
  const id = workload && {
    cluster: workload.cluster,
    namespace: workload.namespace,
    kind: workload.kind,
    name: workload.name,
  };
  return [
    {
      subject: title,
      workload: id ?? null,
      container: member.container.name,
      field,
      from,
      to: write.value,
      reason: reasonOf(write),
      where: write.slot.where,
    },
  ];
}
