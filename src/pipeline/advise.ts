import { analyze } from "../analyzer/analyze.ts";
import type { Collected } from "../collector/collect.ts";
import { MANY_REPLICAS } from "../collector/fold.ts";
import type { Link } from "../collector/owners.ts";
import type { Teams } from "../config/sections/teams.ts";
import { anyGlob } from "../lib/glob.ts";
import { monthlyCost, reservedBy } from "../model/cost.ts";
import type { ContainerHistory, WorkloadInput } from "../model/facts.ts";
import type { Recommendation } from "../model/schemas/recommendation.ts";
import { meanUsage } from "../model/timeline.ts";
import { exportedLabelName } from "../model/workload.ts";
import { findSharedPrefixes, readPodNames } from "../store/history/pods.ts";
import { checkQueries, type PodSelector, podPrefix } from "./check-queries.ts";
import type { Engine } from "./engine.ts";
import { readInputs, type StoredInput, type WorkloadFilter } from "./inputs.ts";

export interface AdvisedUnit {
  unitId: number;
  workloadId: number;
  item: Recommendation;
}

/** The recommendations of a collection, in batches of whole workloads. It reads only the store. */
export async function* advise(
  engine: Engine,
  collection: Collected,
  only?: WorkloadFilter,
): AsyncGenerator<AdvisedUnit[]> {
  const teamOf = teamFinder(engine.config.teams);
  for await (const inputs of readInputs(engine, collection, only)) {
    const selectors = await readSelectors(engine, inputs, collection.window.end);
    yield inputs.flatMap((input, i) => adviseWorkload(engine, input, selectors[i] as PodSelector, teamOf(input)));
  }
}

async function readSelectors(
  { db, config, policies }: Engine,
  inputs: readonly StoredInput[],
  at: number,
): Promise<PodSelector[]> {
  const range = { start: at - policies.longest.peakSeconds, end: at };
  const names = await readPodNames(
    db,
    inputs.map(({ workloadId }) => workloadId),
    range,
  );
  const prefixes = inputs.map(({ workload, workloadId }) => ({
    workloadId,
    prefix: podPrefix(workload, names.get(workloadId)),
  }));
  const shared = await findSharedPrefixes(db, prefixes, range);
  return inputs.map(({ workload, workloadId, state }, i) => ({
    workload,
    state,
    prefix: prefixes[i]?.prefix ?? "",
    links: (names.get(workloadId)?.links ?? ["direct"]) as Link[],
    shared: shared.has(workloadId),
    groups: config.groups,
  }));
}

function adviseWorkload(
  { config, policies }: Engine,
  input: StoredInput,
  selector: PodSelector,
  team: string | null,
): AdvisedUnit[] {
  const { cluster, namespace, kind, name, replicas } = input.workload;
  const pod = analyze(input, policies).map((advice) => {
    const { timeline } = input.history.get(advice.container) as ContainerHistory;
    const usage = meanUsage(timeline, kind === "CronJob" || kind === "Group" || advice.containerType === "init");
    const manyReplicas = kind !== "StatefulSet" && timeline.steps.replicas.some((count) => count > MANY_REPLICAS);
    return { ...advice, meanReplicas: Number(usage.replicas.toPrecision(6)), usage, manyReplicas };
  });
  return pod.map((member) => {
    const { limitBasis: query, ...queries } = checkQueries(selector, member, member.manyReplicas);
    const cost = (side: "current" | "recommended"): number =>
      monthlyCost(reservedBy(member, pod, side), cluster, config.prices);
    const item: Recommendation = {
      cluster,
      namespace,
      kind,
      name,
      container: member.container,
      containerType: member.containerType,
      injected: member.injected,
      team,
      status: member.status,
      replicas,
      meanReplicas: member.meanReplicas,
      current: member.current,
      recommended: member.recommended,
      resources: member.resources,
      observed: member.observed,
      meanUsage: {
        cpuCores: Number(member.usage.cpuCores.toPrecision(6)),
        memoryBytes: Math.round(member.usage.memoryBytes),
      },
      queries,
      limitBasis: { ...member.limitBasis, query },
      qos: member.qos,
      cost: { currentMonthly: cost("current"), recommendedMonthly: cost("recommended") },
      findings: member.findings,
      rationale: member.rationale,
      reasons: member.reasons,
    };
    return { unitId: input.unitIds.get(member.container) as number, workloadId: input.workloadId, item };
  });
}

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
