import type { ReportSettings, Secret, SmtpSettings } from "../../config/sections/reports.ts";
import { ExplainedError } from "../../lib/errors.ts";
import { anyGlob } from "../../lib/glob.ts";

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
