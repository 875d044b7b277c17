import { ExplainedError } from "../../errors.ts";

/** Holds no cause, because the libraries' errors quote URLs and credentials. */
export class DeliveryError extends ExplainedError {
  constructor(
    message: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(message);
  }
}
