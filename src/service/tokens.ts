import { readFile } from "node:fs/promises";
import type { Tokens } from "../api/http/access.ts";
import { flagOf } from "../config/option.ts";
import { codeOf, ExplainedError } from "../lib/errors.ts";
import type { ServeOptions } from "./options.ts";

export async function readTokens(options: ServeOptions): Promise<Tokens> {
  return { read: await readToken(options, "apiToken"), admin: await readToken(options, "adminToken") };
}

async function readToken(options: ServeOptions, name: "apiToken" | "adminToken"): Promise<string | undefined> {
  const [flag, file] = [flagOf(name), options[`${name}File`]];
  if (file !== undefined && options[name] !== undefined)
    throw new ExplainedError(`Give ${flag} or ${flag}-file, not both.`);
  // The path stays out of the message, in case the token itself was given as the path.
  const unreadable = (error: unknown): never => {
    throw new ExplainedError(`The file of ${flag}-file cannot be read (${codeOf(error)}).`);
  };
  const token = file === undefined ? options[name] : (await readFile(file, "utf8").catch(unreadable)).trim();
  if (token === undefined || /^[!-~]{1,4096}$/.test(token)) return token;
  throw new ExplainedError(
    `The token of ${flag}${file ? "-file" : ""} must be one word of printable ASCII. Make one with: openssl rand -hex 32`,
  );
}
