import { z } from "zod";
import { optionSchema } from "../../config/option-schema.ts";
import { describePath } from "../../config/read-yaml.ts";
import { instant } from "../../config/value-types.ts";
import { ExplainedError } from "../../lib/errors.ts";
import { toIso } from "../../lib/time.ts";
import { FIELDS_IN_YAML_ORDER, isCpu, isLimit, REQUEST_AND_LIMIT } from "../../model/resources.ts";
import { recommendationSchema, resourcesSchema } from "../../model/schemas/recommendation.ts";
import type { Advice } from "./workloads.ts";

const time = optionSchema({ type: instant, help: "" }) as z.ZodType<number>;

/** Only what is used is checked, so that advice from a later version still loads. */
const adviceSchema: z.ZodType<Advice> = recommendationSchema
  .pick({
    cluster: true,
    namespace: true,
    kind: true,
    name: true,
    container: true,
    containerType: true,
    injected: true,
    status: true,
    current: true,
    recommended: true,
    reasons: true,
  })
  .extend({
    findings: z.array(z.object({ code: z.string(), severity: z.string(), goBackTo: resourcesSchema.optional() })),
    snooze: z.object({ until: time.transform(toIso) }).nullish(),
  })
  .refine(isApplicable, "Kubernetes would refuse its recommended values");

function isApplicable({ status, current, recommended }: Advice): boolean {
  if (status !== "resize") return true;
  if (!recommended) return false;
  const isSound = FIELDS_IN_YAML_ORDER.every((field) => {
    const value = recommended[field];
    if (value === null) return isLimit(field) || current[field] === null;
    return value === current[field] || (value >= (isCpu(field) ? 0.001 : 1) && value <= Number.MAX_SAFE_INTEGER);
  });
  return (
    isSound &&
    REQUEST_AND_LIMIT.every(([request, limit]) => (recommended[request] ?? 0) <= (recommended[limit] || Infinity))
  );
}

const replySchema = z.object({
  window: z.object({ end: time }).nullable(),
  items: z.array(adviceSchema),
  nextCursor: z.string().nullish(),
  failures: z.array(z.object({ source: z.string() })).optional(),
});

/** A saved scan, or a page from the API. */
export type ScanReply = z.output<typeof replySchema>;

export function parseReply(data: unknown, origin: string): ScanReply & { window: { end: number } } {
  const result = replySchema.safeParse(data);
  if (!result.success) {
    const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
    throw new ExplainedError(
      `${origin} is not advice as \`rightsizer scan --output json\` gives it. At ${describePath(path)}: ${message}.`,
    );
  }
  const { window } = result.data;
  if (!window) throw new ExplainedError(`${origin} has no advice yet. Wait for its first collection.`);
  return { ...result.data, window };
}
