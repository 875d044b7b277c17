import { distinct } from "../lib/collections.ts";
import { ExplainedError } from "../lib/errors.ts";
import { nearest } from "../lib/nearest.ts";
import type { WorkloadId } from "../model/workload.ts";

export interface WorkloadReference {
  namespace: string;
  kind: string | undefined;
  name: string;
  container: string | undefined;
}

const KIND_ABBREVIATIONS: Record<string, string> = {
  deploy: "deployment",
  sts: "statefulset",
  ds: "daemonset",
  cj: "cronjob",
  rs: "replicaset",
  po: "pod",
};

/** `NAMESPACE/[KIND/]NAME[:CONTAINER]`. The namespace may come from `--namespace` instead. */
export function parseReference(text: string, namespaces: readonly string[]): WorkloadReference {
  const full = text.includes("/") || namespaces.length !== 1 ? text : `${namespaces[0]}/${text}`;
  const [, namespace, kind, name, container] =
    /^([a-z0-9-]{1,63})\/(?:([^/]+)\/)?([^/:]+)(?::(.+))?$/.exec(full.trim()) ?? [];
  if (!namespace || !name) {
    throw new ExplainedError(
      "Name the workload as NAMESPACE/NAME, such as shop/checkout or shop/StatefulSet/db:postgres.",
    );
  }
  return { namespace, kind, name, container };
}

/** The one workload that is meant. Fails with the names that come close, or with those to choose from. */
export function findWorkload<Workload extends WorkloadId>(
  workloads: readonly Workload[],
  reference: WorkloadReference,
  cluster?: string,
): Workload {
  const { namespace, name } = reference;
  const neighbours = workloads.filter((workload) => workload.namespace === namespace);
  const named = neighbours.filter((workload) => workload.name === name);
  if (named.length === 0) {
    const names = neighbours.map((workload) => workload.name);
    const near = nearest(name, names).slice(0, 3);
    const hint =
      near.length > 0
        ? `Did you mean ${near.map((other) => `${namespace}/${other}`).join(" or ")}?`
        : `\`rightsizer scan --namespace ${namespace}\` lists them.`;
    throw new ExplainedError(`Namespace ${namespace} has no workload named ${name}. ${hint}`);
  }

  const matches = named.filter(
    (workload) => isKind(workload, reference.kind) && (cluster ?? workload.cluster) === workload.cluster,
  );
  const [only] = matches;
  if (only && matches.length === 1) return only;
  const showCluster = cluster !== undefined || distinct(named.map((workload) => workload.cluster)).length > 1;
  const choices = (only ? matches : named).map(
    (workload) => `\n  ${namespace}/${workload.kind}/${name}${showCluster ? ` --cluster ${workload.cluster}` : ""}`,
  );
  const problem = only
    ? `Several workloads are named ${namespace}/${name}`
    : `${namespace}/${name} is of another kind, or in another cluster`;
  throw new ExplainedError(`${problem}. Give one of:${choices.join("")}`);
}

/** As kubectl reads a kind: in any case, in the plural, or abbreviated. */
function isKind(workload: WorkloadId, given: string | undefined): boolean {
  if (given === undefined) return true;
  const [kind, wanted] = [workload.kind.toLowerCase(), given.toLowerCase()];
  return [kind, `${kind}s`].includes(wanted) || KIND_ABBREVIATIONS[wanted] === kind;
}
