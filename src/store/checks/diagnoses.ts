import { type Diagnosis, diagnosisSchema } from "../../model/schemas/diagnosis.ts";
import type { Database } from "../database.ts";

export async function saveDiagnosis(db: Database, sourceKey: string, diagnosis: Diagnosis): Promise<void> {
  const row = { source_key: sourceKey, diagnosis: JSON.stringify(diagnosis) };
  await db
    .insertInto("diagnoses")
    .values(row)
    .onConflict((conflict) => conflict.column("source_key").doUpdateSet(row))
    .execute();
}

/** By source key. One that another version wrote in another shape is left out: the next run replaces it. */
export async function readDiagnoses(db: Database): Promise<Map<string, Diagnosis>> {
  const found = new Map<string, Diagnosis>();
  for (const row of await db.selectFrom("diagnoses").selectAll().execute()) {
    const { data } = diagnosisSchema.safeParse(row.diagnosis);
    if (data) found.set(row.source_key, data);
  }
  return found;
}
