/** Learns how much time one request of one kind may cover. */
export class PieceSize {
  #steps: number;
  readonly #most: number;
  #successes = 0;
  #successesToGrow = 4;
  #onTrial = false;

  constructor(most: number) {
    this.#most = most;
    this.#steps = most;
  }

  get steps(): number {
    return this.#steps;
  }

  shrink(refusedSteps: number, factor: number): void {
    this.#steps = Math.min(this.#steps, Math.ceil(refusedSteps / factor));
    this.#successes = 0;
    if (this.#onTrial) this.#successesToGrow *= 8;
    this.#onTrial = false;
  }

  /** Tries a larger size now and then, ever more rarely, so that one bad moment does not slow the whole run. */
  succeed(steps: number): void {
    if (steps * 2 <= this.#steps) return;
    this.#onTrial = ++this.#successes >= this.#successesToGrow;
    if (!this.#onTrial) return;
    this.#steps = Math.min(this.#most, this.#steps * 2);
    this.#successes = 0;
  }
}
