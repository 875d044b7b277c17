import type { Generated } from "kysely";
import type { FindingCode } from "../../model/findings.ts";
import type { ReportedState } from "../../model/report/baseline.ts";
import type { Adoption, Outcome } from "../../model/schemas/outcome.ts";
import type { Delivery, Report, ReportHead } from "../../model/schemas/report.ts";
import type { Json } from "../history/tables.ts";

export interface ReportTables {
  outcomes: {
    id: Generated<number>;
    unit_id: number;
    changed_at: number;
    team: string | null;
    adoption: Adoption;
    troubled: boolean;
    outcome: Json<Outcome>;
  };
  snoozes: {
    id: Generated<number>;
    unit_id: number;
    reason: string;
    created_by: string | null;
    created_at: number;
    until: number;
    ended_at: number | null;
    known_critical: FindingCode[];
  };
  /** Only the last run keeps its `told`. */
  report_runs: { due_at: number; made_at: number; told: Json<[unitId: number, ReportedState][]> | null };
  reports: {
    id: Generated<number>;
    due_at: number;
    team: string | null;
    head: Json<Omit<ReportHead, "id">>;
    sections: Json<Omit<Report, keyof ReportHead>>;
  };
  deliveries: {
    id: Generated<string>;
    report_id: number;
    channel: Delivery["channel"];
    target: string;
    status: Generated<Delivery["status"]>;
    attempts: Generated<number>;
    next_attempt_at: number;
    first_attempt_at: number | null;
    sent_at: number | null;
    last_error: string | null;
  };
}
