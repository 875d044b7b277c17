import type { VerifyResult } from "../../model/schemas/query-answer.ts";
import type { Json } from "../history/tables.ts";

export interface CheckTables {
  query_answers: {
    unit_id: number;
    at: number;
    cpu_p90_cores: number | null;
    memory_p90_bytes: number | null;
    memory_peak_bytes: number | null;
    outcome: VerifyResult;
  };
  rotations: { source_id: number; done_until: number };
  diagnoses: { source_key: string; diagnosis: Json<unknown> };
}
