import { ExplainedError } from "../lib/errors.ts";

/** Thrown by a route to answer with an RFC 9457 problem document. The message is its `detail`. */
export class Problem extends ExplainedError {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, detail: string, headers: Record<string, string> = {}) {
    super(detail);
    this.status = status;
    this.headers = headers;
  }
}
