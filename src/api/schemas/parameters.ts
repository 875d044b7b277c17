import { z } from "zod";

/** Text that Postgres can hold, of a length above any Kubernetes name. */
export const textParameter = z
  .string()
  .max(512)
  .refine((text) => !text.includes("\0"), "must not contain a NUL character");

export function integerParameter(min: number, max: number): z.ZodType<number> {
  const expected = `must be one whole number from ${min} to ${max}`;
  return z
    .preprocess(
      (value) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
      z.int(expected).min(min, expected).max(max, expected),
    )
    .nonoptional(expected);
}

/** A parameter that may be repeated. */
export function listParameter<Value extends z.ZodType>(value: Value): z.ZodOptional<z.ZodType<z.output<Value>[]>> {
  return z.preprocess((given) => (typeof given === "string" ? [given] : given), z.array(value).max(100)).optional();
}

export const WORKLOAD_PATH = "/api/v1/recommendations/{cluster}/{namespace}/{kind}/{name}";

export const workloadParameters = z.object({
  cluster: textParameter,
  namespace: textParameter,
  kind: textParameter,
  name: textParameter,
});

export const booleanParameter: z.ZodType<boolean> = z.preprocess(
  (value) => (value === "true" || value === "false" ? value === "true" : value),
  z.boolean("must be true or false"),
);
