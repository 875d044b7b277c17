import { readFile } from "node:fs/promises";
import type { ReportSettings, Secret, SmtpSettings } from "../../config/sections/reports.ts";
import { ExplainedError, messageOf } from "../../lib/errors.ts";
import { anyGlob } from "../../lib/glob.ts";
import { signingKeyOf } from "./signature.ts";

/** `channel` and `target` identify a destination and are safe to show. The rest is not. */
export type Destination = { target: string } & (
  | { channel: "slack"; url: Secret }
  | { channel: "webhook"; url: Secret; secret: Secret }
  | { channel: "mail"; smtp: SmtpSettings }
);

export function destinationKey({ channel, target }: Pick<Destination, "channel" | "target">): string {
  return `${channel} ${target}`;
}

export function allDestinations({ routes, smtp }: ReportSettings): Destination[] {
  const destinations = routes.flatMap(({ name, slack, webhook, mail = [] }): Destination[] => [
    ...(slack ? [{ channel: "slack", target: name, url: slack } as const] : []),
    ...(webhook ? [{ channel: "webhook", target: name, ...webhook } as const] : []),
    // A mail for each address, so that a retry for one does not repeat the others.
    ...(smtp ? mail.map((target) => ({ channel: "mail", target, smtp }) as const) : []),
  ]);
  return [...new Map(destinations.map((destination) => [destinationKey(destination), destination])).values()];
}

/** Gives the destinations of a team's report, or for `null` those of the whole fleet's. */
export function routerOf(settings: ReportSettings): (team: string | null) => Destination[] {
  const matchers = settings.routes.map((route) => {
    const { teams } = route;
    const matches = anyGlob(teams ?? []);
    return { route, takes: (team: string | null) => (team === null ? !teams : matches(team)) };
  });
  return (team) =>
    allDestinations({ ...settings, routes: matchers.filter(({ takes }) => takes(team)).map(({ route }) => route) });
}

/** Holds no cause, because the libraries' errors quote URLs and credentials. */
export class DeliveryError extends ExplainedError {
  constructor(
    message: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(message);
  }
}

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

export async function readSigningKey(secret: Secret): Promise<Buffer> {
  return signingKeyOf(await readSecret(secret, "the signing key"));
}

/** Finds a missing secret at start, not on the day of the report. */
export async function checkSecrets(destinations: readonly Destination[]): Promise<void> {
  for (const destination of destinations) {
    try {
      if (destination.channel !== "mail") await readUrl(destination.url);
      else if (destination.smtp.password) await readSecret(destination.smtp.password, "the SMTP password");
      if (destination.channel === "webhook") await readSigningKey(destination.secret);
    } catch (error) {
      throw new ExplainedError(`Reports by ${destination.channel} to ${destination.target}: ${messageOf(error)}.`);
    }
  }
}
