import { z } from "zod";
import { workloadIdSchema } from "./recommendation.ts";

const containerBlockSchema = z.object({
  container: z.string(),
  yaml: z.string().describe("The container's `resources` block, with each reason as a comment."),
});

const injectedSchema = z.object({
  container: z.string(),
  annotations: z
    .record(z.string(), z.string())
    .nullable()
    .describe("For the pod template; null if the injector is not known to read any."),
  yaml: z.string().describe("The annotations, or else the `resources` block for the injector's own settings."),
});

export const workloadPatchSchema = workloadIdSchema
  .extend({
    type: z
      .enum(["strategic", "json"])
      .nullable()
      .describe("As `kubectl patch --type` takes it. Null, like the next four, if there is no patch: see `notes`."),
    patch: z.union([z.record(z.string(), z.unknown()), z.array(z.record(z.string(), z.unknown()))]).nullable(),
    yaml: z.string().nullable().describe("The patch for `kubectl patch --patch-file`, with each reason as a comment."),
    kubectl: z.string().nullable().describe("A command for a POSIX shell."),
    kustomize: z.string().nullable().describe("A `patches` list for kustomization.yaml."),
    resources: z.array(containerBlockSchema).describe("The pod's own containers that change, whatever the kind."),
    injected: z.array(injectedSchema).describe("Injected sidecars that change. They are not in the patch."),
    notes: z.array(z.string()).describe("What to know before applying it, or why there is no patch."),
  })
  .meta({ id: "WorkloadPatch" });

export type WorkloadPatch = z.infer<typeof workloadPatchSchema>;
