import { z } from "zod";

const customGroup = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z0-9][-a-z0-9]*$/, "use lower-case letters, digits and dashes")
    .describe("Starts each group's name."),
  labels: z
    .array(z.string().min(1))
    .min(1)
    .describe("Pods that have all of these labels, with the same values, are one group."),
});

export type GroupRule = z.output<typeof customGroup>;

const PRESETS = {
  spark: [{ name: "spark", labels: ["spark-app-name", "spark-role"] }],
  airflow: [{ name: "airflow", labels: ["dag_id", "task_id"] }],
  ci: [
    { name: "gitlab", labels: ["project.runner.gitlab.com/name"] },
    { name: "github", labels: ["actions.github.com/scale-set-name", "app.kubernetes.io/component"] },
    { name: "tekton", labels: ["tekton.dev/task"] },
    { name: "jenkins", labels: ["jenkins/label"] },
  ],
} satisfies Record<string, GroupRule[]>;

export const groupsSection = z
  .array(z.union([z.enum(["spark", "airflow", "ci"]), customGroup]))
  .default([])
  .transform((groups): GroupRule[] => groups.flatMap((group) => (typeof group === "string" ? PRESETS[group] : group)))
  .describe("Turns pods with no lasting owner into workloads of kind Group: a preset's name, or a rule.");
