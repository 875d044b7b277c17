import { counted } from "../lib/text.ts";
import { heldBecause, SEVERITIES } from "./findings.ts";
import { describeBytes, describeCores } from "./quantity.ts";
import { changedFields, FIELD_TITLES, quantityText, type ResourceField, type Resources } from "./resources.ts";
import type { Finding, Hold, Recommendation } from "./schemas/recommendation.ts";
import type { HeldBack } from "./schemas/totals.ts";

export function quantityOf(resources: Resources, field: ResourceField): string {
  return quantityText(field, resources[field]);
}

/** Each changed field, as `CPU request 1 → 300m`. */
export function describeChange(from: Resources, to: Resources): string[] {
  return changedFields(from, to).map(
    (field) => `${FIELD_TITLES[field]} ${quantityOf(from, field)} → ${quantityOf(to, field)}`,
  );
}

/** The old value of each changed field, as `CPU request 1, memory limit 2Gi`. */
export function describeRollback(from: Resources, to: Resources): string {
  return changedFields(from, to)
    .map((field) => `${FIELD_TITLES[field]} ${quantityOf(from, field)}`)
    .join(", ");
}

/** `-Xmx512m with a memory request of 768Mi and a limit of 1Gi` */
export function describePair({ setting, recommended }: { setting: { text: string }; recommended: Resources }): string {
  const [request, limit] = [quantityOf(recommended, "memoryRequestBytes"), quantityOf(recommended, "memoryLimitBytes")];
  return `${setting.text} with a memory request of ${request} and ${recommended.memoryLimitBytes === null ? "no limit" : `a limit of ${limit}`}`;
}

interface ObservedFigure {
  name: string;
  value: string;
  query: string;
}

/** The figures that the advice rests on, for reading, each with the PromQL that gives it. */
export function observedFigures({ observed, queries, limitBasis }: Recommendation): ObservedFigure[] {
  const figures: [string, number | null, (value: number) => string, string][] = [
    ["CPU p90", observed.cpuP90Cores, describeCores, queries.cpuP90Cores],
    ["Memory p90", observed.memoryP90Bytes, describeBytes, queries.memoryP90Bytes],
    ["Memory peak", observed.memoryPeakBytes, describeBytes, queries.memoryPeakBytes],
  ];
  if (limitBasis.peakBytes !== observed.memoryPeakBytes) {
    figures.push([`Memory peak of ${limitBasis.days} days`, limitBasis.peakBytes, describeBytes, limitBasis.query]);
  }
  return figures.map(([name, value, describe, query]) => ({
    name,
    value: value === null ? "no samples" : describe(value),
    query,
  }));
}

/** Less than this would be shown as nothing. */
export function isWorthShowing(amount: number | null): amount is number {
  return amount !== null && amount >= 0.005;
}

/** `$410 a month is held back in 3 containers because …`, and what would release it. */
export function describeHeldBack(
  { code, containers, monthly, release }: HeldBack,
  money: (amount: number) => string,
): string {
  const subject = isWorthShowing(monthly) ? `${money(monthly)} a month is held back` : "Values are held";
  return `${subject} in ${counted(containers, "container")} because ${heldBecause(code)}. ${release}`;
}

/** For a fleet with no saving on offer. */
export function describeNoSaving(heldBack: readonly HeldBack[]): string {
  const [first] = heldBack;
  return first
    ? `No saving yet, because ${heldBecause(first.code)}. ${first.release}`
    : "No container reserves more than it needs.";
}

export function describeHold({ code, fields, monthly, release }: Hold, money: (amount: number) => string): string {
  const titles = new Intl.ListFormat("en-GB").format(fields.map((field) => FIELD_TITLES[field]));
  const price = isWorthShowing(monthly) ? ` That holds back ${money(monthly)} a month.` : "";
  return `The ${titles} ${fields.length > 1 ? "are" : "is"} held because ${heldBecause(code)}.${price} ${release}`;
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));
}
