import { messageOf } from "../lib/errors.ts";
import type { Option } from "./option.ts";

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
