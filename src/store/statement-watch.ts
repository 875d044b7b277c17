import type { Socket } from "node:net";
import pg from "pg";
import { inTime } from "../lib/in-time.ts";
import { endAbandonedBlockers, endStatement, listRunning } from "./backends.ts";
import { STORE_DEADLINES } from "./deadlines.ts";
import { HeldUpError, SilenceError } from "./failures.ts";

/** `held-up` also stands for a store that cannot say. */
type StatementState = "working" | "held-up" | "gone";
type Survey = (tag: string) => StatementState;

/** After the first, the answer may be on its way. */
const GONE_AFTER_SIGHTINGS = 2;
/** The server knows nothing of a statement that is still being sent. */
const SLOWEST_BYTES_PER_MS = 50;

/** Gives a statement as long as the store works on it, which it asks over a new connection. */
export class StatementWatch {
  readonly #createClient: () => pg.Client;
  readonly #embedded: boolean;
  #survey: Promise<Survey> | undefined;

  constructor(createClient: () => pg.Client, embedded: boolean) {
    this.#createClient = createClient;
    this.#embedded = embedded;
  }

  /** On a server, `text` starts with `tag`. After a statement that is given up, the client is of no more use. */
  async query(client: pg.Client, tag: string, text: string, values: unknown[]): Promise<pg.QueryResult> {
    const socket = client.connection.stream as Socket;
    let { bytesRead, bytesWritten } = socket;
    const answered = send(client, text, values).then((result) => ({ result }));
    const arrivesBy = performance.now() + (socket.bytesWritten - bytesWritten) / SLOWEST_BYTES_PER_MS;
    let gone = 0;
    let heldUpSince = performance.now();
    for (;;) {
      const early = await inTime(answered, STORE_DEADLINES.checkMs, () => undefined);
      const seen = early ?? (await Promise.race([answered, this.#look(tag)]));
      if (typeof seen === "object") return seen.result;
      const isInTransit = socket.bytesRead > bytesRead || performance.now() < arrivesBy;
      const sighting = isInTransit ? "working" : seen;
      bytesRead = socket.bytesRead;
      gone = sighting === "gone" ? gone + 1 : 0;
      if (sighting === "working") heldUpSince = performance.now();
      if (gone < GONE_AFTER_SIGHTINGS && performance.now() - heldUpSince < STORE_DEADLINES.heldUpMs) continue;
      // Otherwise it might still take effect later, and its transaction would hold up the next attempt.
      if (!this.#embedded) this.#ask((other) => endStatement(other, tag)).catch(() => {});
      throw sighting === "gone" ? new SilenceError() : new HeldUpError();
    }
  }

  /** Statements that are slow at the same time share one connection for this. */
  async #look(tag: string): Promise<StatementState> {
    this.#survey ??= (this.#embedded ? this.#surveyEmbedded() : this.#surveyServer()).finally(() => {
      this.#survey = undefined;
    });
    return (await this.#survey)(tag);
  }

  /** Its holder admits a connection between any two statements, and serves each in turn. */
  #surveyEmbedded(): Promise<Survey> {
    return this.#ask<Survey>(async () => () => "working").catch((): Survey => () => "held-up");
  }

  #surveyServer(): Promise<Survey> {
    return this.#ask<Survey>(async (client) => {
      // A server may deny this right, and still answer the question.
      await endAbandonedBlockers(client).catch(() => {});
      const running = await listRunning(client);
      return (tag) => {
        const statement = running?.find(({ text }) => text.startsWith(tag));
        if (running && !statement) return "gone";
        return statement?.heldUp === false ? "working" : "held-up";
      };
    }).catch(
      // A server that refuses, say for too many connections, may well be at work.
      (error): Survey =>
        () =>
          error instanceof pg.DatabaseError ? "held-up" : "gone",
    );
  }

  async #ask<Result>(question: (client: pg.Client) => Promise<Result>): Promise<Result> {
    const client = this.#createClient();
    try {
      return await answerInTime(client.connect().then(() => question(client)));
    } finally {
      void client.end();
    }
  }
}

/** The rows of a COPY are its messages, which the driver would drop. */
async function send(client: pg.Client, text: string, values: unknown[]): Promise<pg.QueryResult> {
  const rows: Buffer[] = [];
  // A copy, since the driver uses its buffer again.
  const keep = ({ chunk }: { chunk: Buffer }): number => rows.push(Buffer.from(chunk));
  client.connection.on("copyData", keep);
  const result = await client.query(text, values).finally(() => client.connection.off("copyData", keep));
  return result.command === "COPY" ? { ...result, rows } : result;
}

/** For what costs the server no work. */
export function answerInTime<Result>(answer: Promise<Result>): Promise<Result> {
  return inTime(answer, STORE_DEADLINES.answerMs, () => {
    throw new SilenceError();
  });
}
