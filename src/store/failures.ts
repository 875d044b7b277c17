import { codeOf, ExplainedError, messageOf } from "../lib/errors.ts";
import type { StoreConnection } from "./database.ts";

/** The store cannot be reached or cannot do its work. The same call may succeed later. */
export class StoreUnavailableError extends ExplainedError {}

/** By the start of the SQLSTATE: the server's state or set-up, as opposed to a fault in a statement. */
const NEXT_STEPS: [RegExp, string][] = [
  [/^28/, "Check the user and password in --database-url."],
  [/^3D/, "Create the database, or correct its name in --database-url."],
  [/^(42501|3F)/, "The user needs the right to create and change tables in its schema."],
  [/^25006/, "Point --database-url at the primary, not at a read-only replica."],
  [/^53100/, "Free some disk space."],
  [/^(08|53|57|58|25P03|XX)/, "Try again when it is back in order."],
];

function nextStep(error: unknown): string | undefined {
  return NEXT_STEPS.find(([sqlstate]) => sqlstate.test(codeOf(error)))?.[1];
}

/** Names the store without its credentials. */
export function describeStore(connection: StoreConnection): string {
  if ("dataDir" in connection) return `the embedded store in ${connection.dataDir}`;
  const address = connection.databaseUrl.replace(/^\w+:\/\/([^/?#]*@)?/, "").replace(/[?#].*/s, "");
  return `Postgres at ${address}`;
}

export function explainFailure(connection: StoreConnection, error: unknown): StoreUnavailableError {
  const otherwise =
    "dataDir" in connection
      ? "The process that held the folder has stopped, or has cut this one off: run the command again."
      : "Check --database-url, and that the server is up.";
  // Node reports a host with several addresses as one error with no message.
  const cause = messageOf(error) || codeOf(error);
  return new StoreUnavailableError(
    `Cannot use ${describeStore(connection)}: ${cause}. ${nextStep(error) ?? otherwise}`,
  );
}

/** Leaves a fault in the statement itself as it is. */
export function explainQueryFailure(connection: StoreConnection, error: unknown): unknown {
  const lostConnection =
    error instanceof Error && ("syscall" in error || /connection (terminated|error)/i.test(error.message));
  return lostConnection || nextStep(error) ? explainFailure(connection, error) : error;
}
