import { z } from "zod";

export const snoozeNoteSchema = z
  .object({
    id: z.number(),
    reason: z.string(),
    until: z.iso.datetime(),
    by: z.string().nullable().describe("The user's name, where a proxy in front gives one."),
  })
  .meta({ id: "SnoozeNote" });

export const snoozeSchema = z
  .object({
    ...snoozeNoteSchema.shape,
    cluster: z.string(),
    namespace: z.string(),
    kind: z.string(),
    name: z.string(),
    container: z.string(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "Snooze" });

export type Snooze = z.infer<typeof snoozeSchema>;
export type SnoozeNote = z.infer<typeof snoozeNoteSchema>;
