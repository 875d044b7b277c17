import { z } from "zod";
import { optionShape } from "../option-schema.ts";
import { type PolicySettings, policyOptions } from "../policy-options.ts";

const scalar = z.union([z.string().min(1), z.number(), z.boolean()]);

const globs = z
  .union([scalar, z.array(scalar).min(1)])
  .transform((value): string[] => [value].flat().map(String))
  .describe("A glob, or a list of which any may match.");

const selector = z
  .strictObject({
    cluster: globs.optional(),
    namespace: globs.optional(),
    kind: globs.optional(),
    name: globs.optional(),
    container: globs.optional(),
    labels: z.record(z.string().min(1), globs).optional().describe("Pod labels, by their Kubernetes names."),
  })
  .refine(
    ({ labels = {}, ...names }) => Object.keys({ ...names, ...labels }).length > 0,
    "name a cluster, namespace, kind, name, container or labels",
  );

export type Selector = z.output<typeof selector>;

const settings = z.strictObject(optionShape(policyOptions)) as z.ZodType<Partial<PolicySettings>>;

export const overridesSection = z
  .array(
    z.strictObject({
      name: z
        .string()
        .regex(/^[^\p{Cc}\p{Bidi_Control}]{1,80}$/u, "use one line of at most 80 characters")
        .optional()
        .describe("What the rationale calls this override."),
      match: selector.describe("Every part given must match."),
      set: settings.describe("Policy settings for the containers that match."),
    }),
  )
  .default([])
  .describe("Other policy settings for some containers. Where several set the same one, the last wins.");

export const excludeSection = z.array(selector).default([]).describe("Containers that get no advice.");

export type Override = z.output<typeof overridesSection>[number];
