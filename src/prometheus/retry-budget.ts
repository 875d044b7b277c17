import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "./faults.ts";

const BRIEF_SECONDS = 3;

/** Bounds the retries of one request. */
export class RetryBudget {
  readonly #seconds: number;
  #started = performance.now();
  #failures = 0;

  constructor(seconds: number) {
    this.#seconds = seconds;
  }

  /** The server answered promptly, if only to refuse: time counts afresh. */
  renew(): void {
    this.#started = performance.now();
    this.#failures = 0;
  }

  /** Waits for the next attempt's turn, or resolves to false if it is time to give up. */
  async waitAfter(fault: Fault, serverWasUp: boolean, signal: AbortSignal): Promise<boolean> {
    const brief = fault.remedy === "wait-briefly" && !serverWasUp;
    const allowed = brief ? Math.min(BRIEF_SECONDS, this.#seconds) : this.#seconds;
    const backoff = Math.min(0.1 * 2 ** this.#failures++, 4) * (0.75 + Math.random() / 2);
    const pause = Math.max(backoff, fault.retryAfterSeconds);
    // However long the first attempt took, there is a second.
    const spent = this.#failures === 1 ? 0 : (performance.now() - this.#started) / 1000;
    if (spent + pause > allowed) return false;
    await sleep(pause * 1000, undefined, { signal }).catch(() => signal.throwIfAborted());
    return true;
  }

  describe(fault: Fault): string {
    const seconds = Math.round((performance.now() - this.#started) / 1000);
    const asked = fault.retryAfterSeconds > 0 ? ` It asks for a pause of ${Math.ceil(fault.retryAfterSeconds)}s.` : "";
    const tried = this.#failures > 1 ? ` Gave up after ${this.#failures} tries in ${seconds}s.` : "";
    return `${fault.message}${asked}${tried}`;
  }
}
