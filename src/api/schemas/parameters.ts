import { z } from "zod";
import { parseCursor } from "../../store/reports/page.ts";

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

export const idParameters = z.object({ id: integerParameter(1, 2 ** 31 - 1) });

/** For the lists that are read from the store, newest first. */
export const pagingShape = {
  limit: integerParameter(1, 500).default(50),
  cursor: z
    .string()
    .refine((text) => parseCursor(text) !== undefined, "must be a `nextCursor` of this list")
    .transform(parseCursor)
    .optional(),
};
