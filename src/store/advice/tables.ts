import type { Generated } from "kysely";
import type { Recommendation } from "../../advice/recommendation.ts";
import type { FindingCode } from "../../analyzer/finding-codes.ts";
import type { Json } from "../history/tables.ts";

/** The part of an item whose change adds a row to its history. */
export interface Verdict extends Pick<Recommendation, "status" | "current" | "recommended"> {
  findings: FindingCode[];
}

export interface Progress {
  phase: "collecting" | "publishing";
  done: number;
  total: number;
}

// `daily_totals` has a column for each field of Totals, so daily-totals.ts spells it out from that list.
export interface AdviceTables {
  generations: {
    id: Generated<number>;
    source_key: string;
    source_id: number;
    state: "draft" | "current" | "superseded";
    window_start: number;
    window_end: number;
    state_at: number;
    published_at: number;
    clusters: Generated<string[]>;
    containers: Generated<number>;
    notices: Json<string[]>;
  };
  advice: {
    generation_id: number;
    unit_id: number;
    workload_id: number;
    verdict: Json<Verdict>;
    item: Json<Recommendation>;
  };
  advice_history: { unit_id: number; generation_id: number; at: number; verdict: Json<Verdict> };
  runs: {
    source_key: string;
    running: Generated<boolean>;
    requested: Generated<boolean>;
    requested_at: number | null;
    started_at: number | null;
    finished_at: number | null;
    succeeded_at: number | null;
    duration_seconds: number | null;
    failures: Generated<number>;
    error: string | null;
    progress: Progress | null;
    settings_hash: string | null;
  };
}
