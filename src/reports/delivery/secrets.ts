import { readFile } from "node:fs/promises";
import type { Secret } from "../../config/sections/reports.ts";
import { ExplainedError, messageOf } from "../../lib/errors.ts";
import type { Destination } from "./destinations.ts";

/** Read at each use, so that a rotated file takes effect without a restart. */
export async function readSecret(secret: Secret, what: string): Promise<string> {
  if (typeof secret === "string") return secret.trim();
  const place = "env" in secret ? "variable" : "file";
  // The name stays out of the message too, in case the secret itself was put there.
  const value =
    "env" in secret
      ? process.env[secret.env]
      : await readFile(secret.file, "utf8").catch((error: NodeJS.ErrnoException) => {
          throw new ExplainedError(`the file with ${what} cannot be read (${error.code})`);
        });
  if (!value?.trim()) throw new ExplainedError(`the ${place} with ${what} is empty or not set`);
  return value.trim();
}

export async function readUrl(secret: Secret): Promise<string> {
  const url = await readSecret(secret, "the URL");
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new ExplainedError("the URL is not an http or https URL");
  return url;
}

/** Finds a missing secret at start, not on the day of the report. */
export async function checkSecrets(destinations: readonly Destination[]): Promise<void> {
  for (const destination of destinations) {
    try {
      if (destination.channel !== "mail") await readUrl(destination.url);
      else if (destination.smtp.password) await readSecret(destination.smtp.password, "the SMTP password");
      if (destination.channel === "webhook") await readSecret(destination.secret, "the signing key");
    } catch (error) {
      throw new ExplainedError(`Reports by ${destination.channel} to ${destination.target}: ${messageOf(error)}.`);
    }
  }
}
