import picomatch from "picomatch";
import type { Selector } from "../config/sections/overrides.ts";
import { exportedLabelName } from "../kubernetes/labels.ts";
import type { WorkloadFacts } from "./input.ts";

export type Selected = Pick<WorkloadFacts, "cluster" | "namespace" | "kind" | "name" | "podLabels">;
export type Matcher = (workload: Selected, container: string) => boolean;

/** `*` also matches slashes and dots, which cluster names may hold. A glob that starts with `!` rules out. */
export function anyGlob(globs: readonly string[]): (text: string | undefined) => boolean {
  const compile = (glob: string): RegExp => picomatch.makeRe(glob, { bash: true, dot: true, nocase: true });
  const wanted = globs.filter((glob) => !glob.startsWith("!")).map(compile);
  const unwanted = globs.filter((glob) => /^!./.test(glob)).map((glob) => compile(glob.slice(1)));
  const onlyRulesOut = wanted.length === 0 && unwanted.length > 0;
  return (text = "") =>
    (onlyRulesOut || wanted.some((pattern) => pattern.test(text))) && !unwanted.some((pattern) => pattern.test(text));
}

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
