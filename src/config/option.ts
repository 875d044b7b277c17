import { messageOf } from "../lib/errors.ts";
// `--help` loads this file and every option table, so none of them may import a library.

export interface ValueType<T> {
  /** Shown in help, as in `--port <number>`. A switch has none. */
  placeholder: string | null;
  /** Throws an Error whose message says what was expected, such as "a whole number from 1 to 65535". */
  parse(text: string): T;
  choices?: readonly string[];
}

/** One declaration gives the flag (`--api-token`), the variable (`RIGHTSIZER_API_TOKEN`) and the config key (`apiToken`). */
export interface Option<T = unknown> {
  type: ValueType<T>;
  help: string;
  /** As a user would write it. */
  default?: string;
  /** May be given several times; the value is a list. */
  multiple?: true;
  /** The value never appears in a message. */
  secret?: true;
}

export type OptionTable = Record<string, Option>;

export type OptionValues<Table extends OptionTable> = {
  [Key in keyof Table]: Table[Key] extends { multiple: true }
    ? ReturnType<Table[Key]["type"]["parse"]>[]
    : ReturnType<Table[Key]["type"]["parse"]> | (Table[Key] extends { default: string } ? never : undefined);
};

export function flagOf(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function variableOf(key: string): string {
  return `RIGHTSIZER_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

/** A relative path in the config file starts from the file's folder. */
export function isPath(option: Option): boolean {
  return /^(path|file|folder|dir)$/.test(option.type.placeholder ?? "");
}

/** A secret or a path may hold commas, so only line breaks separate those. */
export function splitList(option: Option, text: string): string[] {
  return text.split(option.secret || isPath(option) ? /\n/ : /[,\n]/).filter((part) => part.trim() !== "");
}

/** A `problem` follows the name of the place where the text was found: "--port" + " must be …". */
export function parseOption<T>(option: Option<T>, text: string): { value: T } | { problem: string } {
  try {
    return { value: option.type.parse(text) };
  } catch (error) {
    // Cut short, a URL with a password could no longer be recognised and masked.
    const found = option.secret || text.length > 80 ? "" : `, not ${JSON.stringify(text)}`;
    return { problem: `must be ${messageOf(error)}${found}` };
  }
}
