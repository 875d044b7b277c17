import { z } from "zod";

export const teamsSection = z
  .strictObject({
    label: z.string().min(1).default("team").describe("The pod or namespace label that names the team."),
    namespaces: z
      .record(z.string().min(1), z.array(z.string().min(1)))
      .default({})
      .describe("Namespace globs by team, for workloads with no such label."),
  })
  .prefault({})
  .describe("Who owns each workload.");

export type Teams = z.output<typeof teamsSection>;
