import { z } from "zod";
import { getOrAdd } from "../lib/collections.ts";
import { sectionsSchema } from "./config.ts";
import type { Option, OptionTable } from "./option.ts";
import { optionSchema } from "./option-schema.ts";

/**
 * One file serves every command, and commands may declare a key differently, as they do `output`. A value that
 * suits another command but not the `running` one is passed over.
 */
export function fileSchema(tables: OptionTable[], running: OptionTable = {}): z.ZodObject {
  const declarations = new Map<string, Set<Option>>();
  for (const [key, option] of [running, ...tables].flatMap((table) => Object.entries(table))) {
    getOrAdd(declarations, key, () => new Set()).add(option);
  }
  const shape = [...declarations].map(([key, options]): [string, z.ZodType] => {
    const schemas = [...options].map((option) =>
      option === running[key] ? optionSchema(option) : optionSchema(option).transform(() => undefined),
    );
    return [key, schemas.reduce((union, schema) => union.or(schema)).optional()];
  });
  return z.strictObject({ ...Object.fromEntries(shape), ...sectionsSchema.shape });
}

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export function toJsonSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { io: "input", target: "draft-7", unrepresentable: "any" });
}

export function isSchema(value: unknown): value is JsonSchema {
  return typeof value === "object" && value !== null;
}

/** The schema itself and, if it is a union, each of its members. */
export function alternativesOf(schema: JsonSchema): JsonSchema[] {
  return [schema, ...(schema.anyOf ?? schema.oneOf ?? []).flatMap(alternativesOf)];
}
