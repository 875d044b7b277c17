import { z } from "zod";
import { sectionsSchema } from "./config.ts";
import type { Option, OptionTable } from "./option.ts";
import { optionSchema } from "./option-schema.ts";

/**
 * One file serves every command. Where commands declare a key differently, as with `output`, the value must suit
 * the `running` command if it has that option, and otherwise any of the others.
 */
export function fileSchema(tables: OptionTable[], running: OptionTable = {}): z.ZodObject {
  const declarations = new Map<string, Set<Option>>();
  for (const [key, option] of tables.flatMap((table) => Object.entries(table))) {
    declarations.set(key, (declarations.get(key) ?? new Set()).add(running[key] ?? option));
  }
  const shape = [...declarations].map(([key, options]): [string, z.ZodType] => {
    const [first, ...others] = [...options].map(optionSchema);
    return [key, (first && others.length === 0 ? first : z.union([first ?? z.never(), ...others])).optional()];
  });
  return z.strictObject({ ...Object.fromEntries(shape), ...sectionsSchema.shape });
}

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export function toJsonSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { io: "input", target: "draft-7", unrepresentable: "any" });
}
