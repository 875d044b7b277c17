import { ExplainedError } from "../lib/errors.ts";
import {
  flagOf,
  type Option,
  type OptionTable,
  type OptionValues,
  parseOption,
  splitList,
  variableOf,
} from "./option.ts";

export interface OptionSources {
  /** The text of each use of a flag. */
  flags?: Record<string, string[] | undefined>;
  env?: Record<string, string | undefined>;
  /** Already parsed. */
  file?: Record<string, unknown>;
}

/** Flags win over variables, those over the config file, and that over defaults. A list is replaced whole. */
export function resolveOptions<Table extends OptionTable>(
  table: Table,
  { flags = {}, env = {}, file = {} }: OptionSources = {},
): OptionValues<Table> {
  const resolve = (key: string, option: Option): unknown => {
    const flag = flags[key];
    if (flag) return parseAll(option, flag, flagOf(key));
    const variable = env[variableOf(key)];
    if (variable?.trim() && !isServiceLink(key, variable)) return parseAll(option, [variable], variableOf(key));
    if (file[key] !== undefined) return file[key];
    if (option.default) return parseAll(option, [option.default], `The default of ${flagOf(key)}`);
    return option.multiple ? [] : undefined;
  };
  const values = Object.entries(table).map(([key, option]) => [key, resolve(key, option)]);
  return Object.fromEntries(values);
}

/** Beside a Service named rightsizer, Kubernetes sets RIGHTSIZER_PORT=tcp://10.0.0.1:80 in every pod. */
function isServiceLink(key: string, value: string): boolean {
  return /port$/i.test(key) && value.startsWith("tcp://");
}

function parseAll(option: Option, texts: string[], origin: string): unknown {
  const parse = (text: string): unknown => {
    const parsed = parseOption(option, text);
    if ("problem" in parsed) throw new ExplainedError(`${origin} ${parsed.problem}.`);
    return parsed.value;
  };
  if (!option.multiple) return parse(texts.at(-1) ?? "");
  // An empty `--namespace "$NS"` must be an error, not the whole cluster.
  return texts.flatMap((text) => (splitList(option, text).length > 0 ? splitList(option, text) : [""])).map(parse);
}
