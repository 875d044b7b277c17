import type { WorkloadInput } from "../analyzer/input.ts";
import { anyGlob } from "../analyzer/selectors.ts";
import type { Teams } from "../config/sections/teams.ts";
import { exportedLabelName } from "../kubernetes/labels.ts";

/** The pod's label, else the namespace's, else the first team with a matching glob. */
export function teamFinder(teams: Teams): (input: WorkloadInput) => string | null {
  const label = exportedLabelName(teams.label);
  const byGlob = Object.entries(teams.namespaces).map(([team, globs]) => ({ team, matches: anyGlob(globs) }));
  return ({ workload, namespace }) =>
    workload.podLabels[label] ??
    namespace.labels[label] ??
    byGlob.find(({ matches }) => matches(workload.namespace))?.team ??
    null;
}
