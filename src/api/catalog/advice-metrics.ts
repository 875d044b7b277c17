// prom-client renders a registry in one go, which at 80,000 series would hold up every other request.
import { setImmediate as yieldToRequests } from "node:timers/promises";
import { batches, distinct, groupBy } from "../../lib/collections.ts";
import type { ResourceField } from "../../model/resources.ts";
import type { Totals } from "../../model/schemas/totals.ts";
import { heldBackOf, totalsOf } from "../../model/totals.ts";
import { unitIdOf } from "../../model/workload.ts";
import { oncePerCatalog } from "./catalog.ts";
import type { IndexedRecommendation } from "./indexed.ts";

type MetricLabels = Record<string, string>;

interface Gauge<Subject> {
  name: string;
  help: string;
  samples(subject: Subject): [MetricLabels, number | null | undefined][];
}

interface Namespace {
  totals: Totals;
  items: IndexedRecommendation[];
}

const SUBJECTS_BETWEEN_YIELDS = 500;

function byLabel(name: string, help: string, label: string, fields: Record<string, keyof Totals>): Gauge<Namespace> {
  const samples: Gauge<Namespace>["samples"] = ({ totals }) =>
    Object.entries(fields).map(([value, field]) => [{ [label]: value }, totals[field]]);
  return { name, help, samples };
}

function ofTotal(name: string, help: string, field: keyof Totals): Gauge<Namespace> {
  return { name, help, samples: ({ totals }) => [[{}, totals[field]]] };
}

const NAMESPACE_GAUGES: Gauge<Namespace>[] = [
  byLabel("containers", "Containers by the status of their advice.", "status", {
    resize: "resize",
    keep: "keep",
    withheld: "withheld",
    snoozed: "snoozed",
  }),
  byLabel("cpu_cores", "CPU reserved now, used, and reserved as recommended.", "basis", {
    current: "currentCpuCores",
    used: "usedCpuCores",
    recommended: "recommendedCpuCores",
  }),
  byLabel("memory_bytes", "Memory reserved now, used, and reserved as recommended.", "basis", {
    current: "currentMemoryBytes",
    used: "usedMemoryBytes",
    recommended: "recommendedMemoryBytes",
  }),
  byLabel("monthly_cost", "The price of the reserved capacity.", "basis", {
    current: "currentMonthly",
    recommended: "recommendedMonthly",
  }),
  ofTotal("monthly_savings", "What the recommended cuts free.", "savingsMonthly"),
  ofTotal("monthly_increases", "What the recommended rises cost.", "increasesMonthly"),
  ofTotal("monthly_snoozed", "The saving that snoozes put off.", "snoozedMonthly"),
  ofTotal("monthly_heap_savings", "What smaller heaps free beyond the recommended values.", "heapSavingsMonthly"),
  ofTotal("monthly_heap_increases", "What larger heaps cost beyond the recommended values.", "heapIncreasesMonthly"),
  {
    name: "monthly_held_back",
    help: "The further saving that usage alone would give, by the cause that holds it back.",
    samples: ({ items }) => heldBackOf(items).map(({ code, monthly }) => [{ code }, monthly]),
  },
  ofTotal("containers_at_risk", "Containers at risk.", "atRisk"),
  { name: "findings", help: "Containers with this finding, without snoozed ones.", samples: countFindings },
];

function countFindings({ items }: Namespace): [MetricLabels, number][] {
  const kinds = items.flatMap(({ findings, snooze }) =>
    snooze ? [] : distinct(findings.map(({ code, severity }) => `${code} ${severity}`)),
  );
  return [...groupBy(kinds, (kind) => kind)].map(([kind, found]) => {
    const [code = "", severity = ""] = kind.split(" ");
    return [{ code, severity }, found.length];
  });
}

function ofField(name: string, field: ResourceField): Gauge<IndexedRecommendation> {
  return {
    name: `container_${name}`,
    help: "The current and the recommended value, where it is set.",
    samples: ({ current, recommended }) => [
      [{ basis: "current" }, current[field]],
      [{ basis: "recommended" }, recommended?.[field]],
    ],
  };
}

const CONTAINER_GAUGES = [
  ofField("cpu_request_cores", "cpuRequestCores"),
  ofField("cpu_limit_cores", "cpuLimitCores"),
  ofField("memory_request_bytes", "memoryRequestBytes"),
  ofField("memory_limit_bytes", "memoryLimitBytes"),
];

export const namespaceMetrics = oncePerCatalog(({ items }) => {
  const namespaces = groupBy(items, ({ cluster, namespace }) => labelText({ cluster, namespace }));
  const subjects = [...namespaces].map(([labels, members]): [string, Namespace] => [
    labels,
    { items: members, totals: totalsOf(members) },
  ]);
  return render(NAMESPACE_GAUGES, subjects);
});

export const containerMetrics = oncePerCatalog(async ({ items }) => {
  // By labels, since a series that two sources both report would fail the whole scrape.
  const subjects = new Map<string, IndexedRecommendation>();
  for (const batch of batches(items, SUBJECTS_BETWEEN_YIELDS)) {
    for (const item of batch) subjects.set(labelText({ ...unitIdOf(item) }), item);
    await yieldToRequests();
  }
  return render(CONTAINER_GAUGES, [...subjects]);
});

async function render<Subject>(gauges: Gauge<Subject>[], subjects: [labels: string, Subject][]): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (const { name, help, samples } of gauges) {
    const metric = `rightsizer_${name}`;
    parts.push(Buffer.from(`\n# HELP ${metric} ${help}\n# TYPE ${metric} gauge\n`));
    for (const batch of batches(subjects, SUBJECTS_BETWEEN_YIELDS)) {
      const lines = batch.flatMap(([labels, subject]) =>
        samples(subject)
          .filter(([, value]) => typeof value === "number")
          .map(([own, value]) => `${metric}{${[labels, labelText(own)].filter(Boolean).join()}} ${value}\n`),
      );
      parts.push(Buffer.from(lines.join("")));
      await yieldToRequests();
    }
  }
  return Buffer.concat(parts);
}

function labelText(labels: MetricLabels): string {
  const escaped = (value: string): string => value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${escaped(value)}"`)
    .join();
}
