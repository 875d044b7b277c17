import { z } from "zod";

export const totalsSchema = z
  .object({
    containers: z.number().describe("The sum of `resize`, `keep`, `withheld` and `snoozed`."),
    resize: z.number(),
    keep: z.number(),
    withheld: z.number(),
    snoozed: z.number(),
    atRisk: z.number().describe("Killed, throttled, growing, or with any other critical finding."),
    currentCpuCores: z.number(),
    usedCpuCores: z.number(),
    recommendedCpuCores: z.number(),
    currentMemoryBytes: z.number(),
    usedMemoryBytes: z.number(),
    recommendedMemoryBytes: z.number(),
    currentMonthly: z.number(),
    recommendedMonthly: z.number(),
    savingsMonthly: z.number().describe("From the containers that should reserve less."),
    increasesMonthly: z.number().describe("For the containers that should reserve more."),
  })
  .meta({
    id: "Totals",
    description: "Reserved capacity (requests times mean replicas) and its price. Withheld or snoozed is unchanged.",
  });

export type Totals = z.infer<typeof totalsSchema>;
