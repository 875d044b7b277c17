import type { Policy } from "../config/policies.ts";
import type { SettingName } from "../config/policy-options.ts";
import type { RuleId } from "../model/findings.ts";
import type { ResourceField } from "../model/resources.ts";
import type { RationaleStep } from "../model/schemas/recommendation.ts";
import type { Scale } from "./scales.ts";

/** A rule's account of one step. */
export interface Why {
  rule: RuleId;
  text: string;
  /** In a few words, for a step that decides the field. */
  reason?: string;
  /** The settings that the step read, so that it can name their overrides. */
  settings?: SettingName[];
}

/** One of a container's four numbers, on its way through the rules. A `null` limit is no limit. */
export class FieldDraft {
  readonly name: ResourceField;
  readonly current: number | null;
  value: number | null;
  scale: Scale;
  /** Less is unsafe. Infinite where no limit is known to be safe. */
  floor = 0;
  floorWhy: Why | undefined;
  /** No rule goes higher, except for a floor or to get the pod admitted. */
  cap = Number.POSITIVE_INFINITY;
  /** A value that the spec had before. Like today's, it needs no rounding. */
  earlier: number | undefined;
  reason = "";
  steps: RationaleStep[] = [];
  private readonly policy: Policy;

  constructor(name: ResourceField, current: number | null, scale: Scale, policy: Policy) {
    this.name = name;
    this.current = current;
    this.value = current;
    this.scale = scale;
    this.policy = policy;
  }

  describe(value = this.value): string {
    return value === null ? "none" : this.scale.describe(value);
  }

  set(value: number | null, { rule, text, reason, settings = [] }: Why): void {
    const overridden = settings.filter((name) => this.policy.origins[name]);
    const origins = overridden.map((name) => `${name} from ${this.policy.origins[name]}`).join(", ");
    this.value = value;
    this.reason = reason ?? this.reason;
    this.steps.push({ field: this.name, rule, value, text: origins ? `${text} (${origins})` : text });
  }

  /** Adds a step for a rule that holds the value too, but came after another that did. */
  mention(why: Why): void {
    if (!this.steps.some(({ rule }) => rule === why.rule)) this.set(this.value, { ...why, reason: this.reason });
  }

  raiseTo(value: number, why: Why): void {
    if (this.value !== null && this.value < value) this.set(value, why);
  }

  holdAbove(floor: number, why: Why): void {
    if (floor <= this.floor) return;
    this.floor = floor;
    this.floorWhy = why;
    if (floor > this.cap) this.cap = this.rounded(floor);
    this.raiseTo(floor, why);
  }

  holdBelow(cap: number, why: Why): void {
    this.cap = Math.min(this.cap, cap >= this.floor ? cap : this.rounded(this.floor));
    if (this.value !== null && this.value > this.cap) this.set(this.cap, why);
  }

  /** Drops what earlier rules did, and holds the current value. */
  restore(why: Why): void {
    this.steps = [];
    this.floor = this.current ?? Number.POSITIVE_INFINITY;
    this.floorWhy = why;
    this.cap = this.floor;
    this.set(this.current, why);
  }

  /** Whether the current value is near enough to `need` to stay. */
  isStableAt(need: number): boolean {
    const { current, floor, cap } = this;
    if (current === null || current < floor || current > cap) return false;
    const band = 1 + this.policy.tolerance;
    return current >= need / band && current <= this.scale.roundUp(need * band);
  }

  /** A final value of at least `need`, for the rules that come after rounding and stability. */
  settledAbove(need: number): number {
    return this.current !== null && this.current >= need && this.isStableAt(need) ? this.current : this.rounded(need);
  }

  rounded(value: number): number {
    return value === this.current || value === this.earlier ? value : this.scale.roundUp(value);
  }
}
