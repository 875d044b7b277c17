import { dirname, join, resolve } from "node:path";
import type { ValuesMapping } from "../../config/sections/manifests.ts";
import { getOrAdd } from "../../lib/collections.ts";
import { anyGlob } from "../../lib/glob.ts";
import { containerListOf } from "../../model/pod-template.ts";
import type { UnitId } from "../../model/workload.ts";
import type { LoadedRecommendation } from "../advice/reply.ts";
import { type AdvisedWorkload, describeWorkload } from "../advice/workloads.ts";
import { type Repository, statsOf } from "../repository/repository.ts";
import type { SourceFile, Where } from "../repository/source-file.ts";
import type { Value } from "../repository/value.ts";
import { GoTemplate, mergeLayer, rootsOf } from "./objects.ts";
import type { Container, PodTemplate } from "./pod.ts";
import { launchInValues } from "./values-launch.ts";

interface ValuesSource {
  mapping: ValuesMapping;
  file: SourceFile;
  key: string[];
}

/** The workloads that the config maps to Helm values files among the given paths. */
export function findValuesPods(
  repository: Repository,
  mappings: ValuesMapping[],
  workloads: AdvisedWorkload[],
): PodTemplate[] {
  const files = new Map<string, SourceFile | undefined>();
  const fileAt = (name: string): SourceFile | undefined =>
    getOrAdd(files, name, () => {
      const path = repository.bases.map((base) => resolve(base, name)).find((each) => statsOf(each)?.isFile());
      return path ? repository.read(path) : undefined;
    });
  const roots = new Map<SourceFile, Value | string>();
  const rootOf = (file: SourceFile): Value | string => getOrAdd(roots, file, () => readValues(file));
  const charts = new Map<SourceFile, SourceFile[]>();
  const templatesOf = (chart: SourceFile): SourceFile[] => getOrAdd(charts, chart, () => repository.templatesOf(chart));
  const matchers = mappings.map((mapping) => ({ mapping, matches: matcherOf(mapping) }));

  return workloads.flatMap((workload): PodTemplate[] => {
    const own = workload.items.filter((item) => !item.injected);
    const applying = matchers.filter(({ matches }) => matches(workload)).map(({ mapping }) => mapping);
    const mapped = own
      .map((item) => ({ item, sources: applying.flatMap((mapping) => sourceOf(mapping, item, fileAt)) }))
      .filter(({ sources }) => sources.length > 0);
    const sources = mapped.flatMap((container) => container.sources);
    const given = sources.find(({ file }) => file.editable);
    if (!given) return [];

    const unreadable = sources.map(({ file }) => rootOf(file)).find((root) => typeof root === "string");
    const containers = unreadable
      ? []
      : mapped.map((each) => containerOf(each.item, each.sources, rootOf, fileAt, templatesOf));
    const vague = own.length > 1 && sources.find(({ mapping }) => !namesContainer(mapping));
    const obstacle =
      unreadable ??
      (vague
        ? `it has ${own.length} containers, and the mapping for ${vague.mapping.file} does not say which. Set its container`
        : undefined);
    const where: Where = containers[0]?.where ?? given.file.where(0);
    return [
      {
        title: describeWorkload(workload),
        where,
        containers,
        volumes: [],
        route: [],
        workload,
        obstacle,
        isValues: true,
      },
    ];
  });
}

function matcherOf({ match }: ValuesMapping): (workload: AdvisedWorkload) => boolean {
  const tests = Object.entries(match).map(([part, globs]) => ({
    part: part as keyof typeof match,
    test: anyGlob(globs ?? ["*"]),
  }));
  return (workload) => tests.every(({ part, test }) => test(workload[part]));
}

function namesContainer({ container, file, key }: ValuesMapping): boolean {
  return container !== undefined || [file, ...key].some((template) => template.includes("{container}"));
}

function sourceOf(
  mapping: ValuesMapping,
  item: LoadedRecommendation,
  fileAt: (name: string) => SourceFile | undefined,
): ValuesSource[] {
  const fill = (template: string): string => template.replace(/\{(\w+)\}/g, (_, name: keyof UnitId) => item[name]);
  if (mapping.container !== undefined && fill(mapping.container) !== item.container) return [];
  // A cluster's name is any text, and must not lead to another folder.
  const steers = (_: string, name: keyof UnitId): string => (/[/\\\0]|^\.*$/.test(item[name]) ? "\0" : item[name]);
  const name = mapping.file.replace(/\{(\w+)\}/g, steers);
  const file = name.includes("\0") ? undefined : fileAt(name);
  return file ? [{ mapping, file, key: mapping.key.map(fill) }] : [];
}

/** The file's one document, or why it cannot be edited. */
function readValues(file: SourceFile): Value | string {
  try {
    const roots = rootsOf(file);
    const filled = roots.filter((root) => root.isSet);
    return filled.length > 1
      ? `${file.name} has several documents, and a mapping takes one`
      : ((filled[0] ?? roots.at(-1)) as Value);
  } catch (error) {
    if (error instanceof GoTemplate) return `${file.name} is a template. Map a plain values file in manifests.values`;
    throw error;
  }
}

function containerOf(
  item: LoadedRecommendation,
  mapped: ValuesSource[],
  rootOf: (file: SourceFile) => Value | string,
  fileAt: (name: string) => SourceFile | undefined,
  templatesOf: (chart: SourceFile) => SourceFile[],
): Container {
  const [top, bottom] = [mapped[0], mapped.at(-1)] as [ValuesSource, ValuesSource];
  const chart = fileAt(join(dirname(bottom.file.path), "Chart.yaml"));
  const defaults = chart && fileAt(join(dirname(chart.path), "values.yaml"));
  const sources = defaults && defaults !== bottom.file ? [...mapped, { ...bottom, file: defaults }] : mapped;
  const blocks = sources.flatMap(({ file, key }) => {
    const root = rootOf(file);
    return typeof root === "string" ? [] : [{ root, key, around: root.get(...key.slice(0, -1)) }];
  });
  const startupProbe = blocks.map(({ around }) => around.get("startupProbe")).find((probe) => probe.exists);
  const seesAllDefaults = chart !== undefined && !/^dependencies:/m.test(chart.text);
  const removeLimit = top.mapping.removeLimit ?? (seesAllDefaults ? "delete" : "unknown");
  return {
    name: item.container,
    list: containerListOf(item.containerType),
    where: (blocks[0] as (typeof blocks)[number]).root.get(...top.key).where,
    layers: blocks.map(({ root, key }) => mergeLayer(root, key)),
    // The probes are in the chart's templates, so a liveness probe is assumed.
    livenessProbe: true,
    startupProbe:
      startupProbe !== undefined && startupProbe.keys().length > 0 && startupProbe.get("enabled").text !== "false",
    launch: launchInValues(blocks, chart ? templatesOf(chart) : []),
    hiddenLayer: removeLimit === "delete" ? undefined : removeLimit,
  };
}
