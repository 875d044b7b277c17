import { z } from "zod";
import { optionSchema } from "../option-schema.ts";
import { entryKeyOf, type SourceSettings, sourceOptions } from "../source-options.ts";

const shape = Object.entries(sourceOptions).map(([key, option]): [string, z.ZodType] => [
  entryKeyOf(key),
  key === "prometheusUrl" ? optionSchema(option) : optionSchema(option).optional(),
]);

const entry = z.strictObject(Object.fromEntries(shape)).transform((given): Partial<SourceSettings> => {
  const keys = Object.keys(sourceOptions).filter((key) => given[entryKeyOf(key)] !== undefined);
  return Object.fromEntries(keys.map((key) => [key, given[entryKeyOf(key)]]));
});

export const sourcesSection = z
  .array(entry)
  .superRefine((entries, context) => {
    const names = entries.map(({ sourceName }) => sourceName);
    for (const [index, name] of names.entries()) {
      if (name === undefined && names.length > 1) {
        context.addIssue({ code: "custom", path: [index], message: "each of several sources needs a `name`" });
      } else if (names.indexOf(name) < index) {
        context.addIssue({ code: "custom", path: [index, "name"], message: `another source is named ${name}` });
      }
    }
  })
  .default([])
  .describe("Servers to read, in place of `prometheusUrl`. Keys are the source options without their prefix.");
