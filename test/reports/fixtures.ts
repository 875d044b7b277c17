import { defaultConfig } from "../../src/config/config.ts";
import { DAY, fromIso, toIso, WEEK } from "../../src/lib/time.ts";
import { pricePod } from "../../src/model/cost.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import type { Resources } from "../../src/model/resources.ts";
import type { Outcome } from "../../src/model/schemas/outcome.ts";
import type { Finding, Heap } from "../../src/model/schemas/recommendation.ts";
import { composeReport, type ReportScope } from "../../src/reports/compose.ts";
import type { ReportSubject } from "../../src/reports/subjects.ts";

export const MONDAY = fromIso("2026-03-16T09:00:00Z");
export const ROOMY: Resources = {
  cpuRequestCores: 1,
  cpuLimitCores: null,
  memoryRequestBytes: Gi,
  memoryLimitBytes: 2 * Gi,
};
export const ADVISED: Resources = {
  ...ROOMY,
  cpuRequestCores: 0.3,
  memoryRequestBytes: 512 * Mi,
  memoryLimitBytes: 896 * Mi,
};
export const KILLED: Finding = { code: "oom-killed", severity: "critical", message: "Killed twice at 2Gi." };
export const HEAP = {
  ...{ runtime: "jvm", currentBytes: Gi, liveBytes: 100 * Mi, outsideBytes: 150 * Mi, recommendedBytes: 256 * Mi },
  setting: { text: "-Xmx256m", env: { name: "JAVA_TOOL_OPTIONS", value: "-Xmx256m" } },
  recommended: { ...ADVISED, memoryRequestBytes: 256 * Mi, memoryLimitBytes: 512 * Mi },
} as Heap;
const UNIT = {
  cluster: "default",
  namespace: "shop",
  kind: "Deployment",
  name: "checkout",
  container: "app",
  team: null,
};

export function entry(
  unitId: number,
  given: Partial<ReportSubject["item"]> = {},
  outcomes: Outcome[] = [],
): ReportSubject {
  const item = {
    ...UNIT,
    ...{ containerType: "container", injected: false, status: "resize", replicas: 2, meanReplicas: 2 },
    ...{ current: ROOMY, recommended: ADVISED, resources: null, findings: [] },
    observed: { cpuP90Cores: 0.28, memoryP90Bytes: 470 * Mi, memoryPeakBytes: 700 * Mi },
    meanUsage: { cpuCores: 0.4, memoryBytes: 900 * Mi },
    qos: { current: "Burstable", recommended: "Burstable" },
    snooze: null,
    holds: [],
    reasons: {
      cpuRequestCores: "p90 280m + 5%",
      cpuLimitCores: "",
      memoryRequestBytes: "p90 470Mi + 5%",
      memoryLimitBytes: "",
    },
    ...given,
  };
  return { unitId, item: pricePod([item], defaultConfig().prices)[0], outcomes };
}

export function outcome(given: Partial<Outcome> = {}): Outcome {
  const at = MONDAY - 3 * DAY;
  const calm = { oomKills: 0, restarts: 0, evictions: 0, throttledShare: null, meanReplicas: 2 };
  return {
    ...UNIT,
    ...{ changedAt: toIso(at), from: ROOMY, to: ADVISED, advised: ADVISED, adoption: "followed", final: false },
    before: { ...calm, start: toIso(at - WEEK), end: toIso(at), replicaHours: 336 },
    after: { ...calm, start: toIso(at), end: toIso(MONDAY), replicaHours: 144 },
    freed: { cpuCores: 1.4, memoryBytes: Gi, monthly: 34 },
    ...{ replacedAt: null, trouble: [], goBackTo: null },
    ...given,
  };
}

export function reportOf(entries: ReportSubject[], given: Partial<ReportScope> = {}) {
  const window = { start: MONDAY - WEEK, end: MONDAY };
  const baseline = { at: MONDAY - WEEK, reported: new Map() };
  return composeReport(entries, { team: null, at: MONDAY, window, warnings: [], baseline, ...given }, defaultConfig());
}

/** A report with rows in every section, and `text` wherever a user's text can be. */
export function fullReport(text: string, containers = 5) {
  const unit = (i: number) => ({ cluster: text, namespace: text, name: `${text}${i}`, container: text, team: text });
  const lastAt = toIso(MONDAY - DAY);
  const trouble = [{ kind: "oom-kills" as const, since: lastAt, lastAt, evidence: "2 OOM kills", resolvedAt: null }];
  const kinds = [
    (i: number) => entry(i, { ...unit(i), heap: { ...HEAP, setting: { ...HEAP.setting, text } } }),
    (i: number) => entry(i, { ...unit(i), findings: [{ ...KILLED, message: text }] }),
    (i: number) => entry(i, { ...unit(i), status: "withheld", recommended: null }),
    (i: number) => entry(i, { ...unit(i), status: "keep" }, [outcome(unit(i))]),
    (i: number) =>
      entry(i, { ...unit(i), findings: [{ ...KILLED, code: "trouble-after-cut" }] }, [
        outcome({ ...unit(i), trouble, goBackTo: ROOMY }),
      ]),
  ];
  const entries = Array.from({ length: containers }, (_, i) => kinds[i % kinds.length]?.(i) as ReportSubject);
  const reported = new Map(
    entries.map(({ unitId }) => [unitId, { issues: ["resize" as const], changedAt: undefined }]),
  );
  return reportOf(entries, { team: text, warnings: [text], baseline: { at: MONDAY - WEEK, reported } });
}
