import { ExplainedError, messageOf } from "../errors.ts";
import { note } from "./terminal.ts";

export function reportError(error: unknown, debug: boolean): void {
  // The stack alone: a whole error object may hold a request's headers.
  const detail = debug && error instanceof Error && error.stack ? error.stack : messageOf(error);
  const text = error instanceof ExplainedError || debug ? detail : `unexpected error: ${detail}\n--debug shows where.`;
  note(`rightsizer: ${withoutCredentials(text)}`);
}

/** A URL with a password may have been given where none was expected. */
function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/?)(?!user:password@)[^\s/:]*:[^\s]*@/g, "$1***@");
}
