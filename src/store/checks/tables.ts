import type { Outcome } from "../../verification/answer.ts";
import type { Json } from "../history/tables.ts";

export interface CheckTables {
  query_answers: {
    unit_id: number;
    at: number;
    cpu_p90_cores: number | null;
    memory_p90_bytes: number | null;
    memory_peak_bytes: number | null;
    outcome: Outcome;
  };
  rotations: { source_id: number; done_until: number };
  diagnoses: { source_key: string; diagnosis: Json<unknown> };
}
