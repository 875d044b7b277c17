import { anyGlob } from "../lib/glob.ts";
import type { WorkloadFacts } from "../model/facts.ts";
import { exportedLabelName } from "../model/workload.ts";
import type { Selector } from "./sections/overrides.ts";

export type Selected = Pick<WorkloadFacts, "cluster" | "namespace" | "kind" | "name" | "podLabels">;
export type Matcher = (workload: Selected, container: string) => boolean;

export function compileSelector(selector: Selector): Matcher {
  const tests: Matcher[] = [];
  const add = (globs: string[] | undefined, read: (workload: Selected, container: string) => string | undefined) => {
    if (!globs) return;
    const matches = anyGlob(globs);
    tests.push((workload, container) => matches(read(workload, container)));
  };
  for (const part of ["namespace", "name", "kind", "cluster"] as const) add(selector[part], (each) => each[part]);
  add(selector.container, (_, container) => container);
  for (const [label, globs] of Object.entries(selector.labels ?? {})) {
    const exported = exportedLabelName(label);
    add(globs, (workload) => workload.podLabels[exported]);
  }
  return (workload, container) => tests.every((test) => test(workload, container));
}
