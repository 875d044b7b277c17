/** A failure whose message names the cause and the next step, and is safe to print without a stack trace. */
export class ExplainedError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system error's name, such as `ENOENT`, or Postgres's SQLSTATE. Empty if the error has none. */
export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** A source answers, but has nothing in the namespaces asked for. Among several sources, that is no failure. */
export class EmptyScopeError extends ExplainedError {}
