import type { ColumnType, Generated } from "kysely";
import type { Recommendation, RecommendationState, SnoozeNote } from "../../model/schemas/recommendation.ts";
import type { Json } from "../history/tables.ts";

export interface RunProgress {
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
    usage_at: number;
    /** Rises whenever a snooze changes its items. */
    revision: Generated<number>;
    published_at: number;
    clusters: Generated<string[]>;
    containers: Generated<number>;
    notices: Json<string[]>;
  };
  advice: {
    generation_id: number;
    unit_id: number;
    workload_id: number;
    verdict: Json<RecommendationState>;
    item: Json<Recommendation>;
    /** That of the item, to find it quickly. */
    snooze: ColumnType<SnoozeNote | null, string | null, string | null>;
    revision: Generated<number>;
  };
  advice_history: { unit_id: number; generation_id: number; at: number; verdict: Json<RecommendationState> };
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
    progress: RunProgress | null;
    settings_hash: string | null;
  };
}
