import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { z } from "zod";
import { ExplainedError, messageOf } from "../lib/errors.ts";
import { type Config, sectionsSchema } from "./config.ts";
import { asSentence, describeIssue } from "./describe-issue.ts";
import { fileSchema, toJsonSchema } from "./file-schema.ts";
import type { OptionTable } from "./option.ts";
import { describePath, type KeyPath, readYaml } from "./read-yaml.ts";

const MAX_BYTES = 2 ** 20;

export interface ConfigFile {
  config: Config;
  /** The parsed values of the options that the file sets. */
  options: Record<string, unknown>;
}

/** `tables` holds the options of every command, and `running` those of the one that runs. */
export async function loadConfig(file: string, tables: OptionTable[], running?: OptionTable): Promise<ConfigFile> {
  const schema = fileSchema(tables, running);
  const { data, errorAt } = readYaml(file, await readText(file), toJsonSchema(schema));
  if (typeof data !== "object" || Array.isArray(data)) throw errorAt([], "expected lines such as `key: value`.");
  // A section with all its lines commented out is empty. Deeper down, a missing value is a mistake.
  const given = Object.fromEntries(Object.entries(data ?? {}).filter(([, value]) => value !== null));
  const result = schema.safeParse(given, { error: describeIssue });
  if (!result.success) {
    const { path, message } = mostSpecific(result.error.issues);
    const joint = /^(must|is) /.test(message) ? " " : ": ";
    throw errorAt(path, `${describePath(path)}${joint}${asSentence(message)}`);
  }
  const entries = Object.entries(result.data);
  const isSection = ([key]: [string, unknown]): boolean => key in sectionsSchema.shape;
  return {
    config: Object.fromEntries(entries.filter(isSection)) as Config,
    options: Object.fromEntries(entries.filter((entry) => !isSection(entry))),
  };
}

async function readText(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch((error) => {
    throw new ExplainedError(`Cannot read the config file ${file}: ${messageOf(error)}.`);
  });
  if (bytes.length > MAX_BYTES) throw new ExplainedError(`The config file ${file} is over the limit of 1 MiB.`);
  const text = new TextDecoder().decode(bytes);
  if (/[\0\uFFFD]/.test(text)) throw new ExplainedError(`The config file ${file} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, "\n");
}

/** The first issue or, in a union, that of the alternative that came closest to matching. */
function mostSpecific([issue]: readonly z.core.$ZodIssue[]): { path: KeyPath; message: string; wrongType?: boolean } {
  if (!issue) return { path: [], message: "is not valid" };
  if (issue.code !== "invalid_union") return { ...issue, wrongType: issue.code === "invalid_type" };
  const closest = issue.errors
    .map(mostSpecific)
    .filter(({ path, wrongType }) => path.length > 0 || !wrongType)
    .sort((a, b) => b.path.length - a.path.length)[0];
  if (closest) return { path: [...issue.path, ...closest.path], message: closest.message };
  const expected = new Set(issue.errors.map((issues) => mostSpecific(issues).message.replace(/^must be /, "")));
  const message = issue.message.startsWith("Invalid") ? `must be ${[...expected].join(" or ")}` : issue.message;
  return { path: issue.path, message, wrongType: true };
}
