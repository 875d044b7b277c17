// The little of Postgres's wire protocol that is needed to share one session. The rest passes through untouched.

/** What a connection asks of the folder's holder, sent as its `application_name`. Any other name just runs SQL. */
export const ROLE = {
  /** Keeps a finishing holder from closing the store. */
  guest: "guest",
  /** Wants the folder for itself. It is always refused, and the refusal says whether waiting will help. */
  successor: "successor",
  /** Followed by a name: holds the lock of that name until it disconnects. */
  lockPrefix: "lock ",
} as const;

export const SQLSTATE = { tryAgain: "57P03", inUse: "55006", locked: "55P03", idleInTransaction: "25P03" } as const;

const MAX_MESSAGE_BYTES = 2 ** 30;

export function message(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}\0\0\0\0${body}`);
  bytes.writeUInt32BE(bytes.length - 1, 1);
  return bytes;
}

/** AuthenticationOk, then ReadyForQuery. The socket's file mode is what keeps others out. */
export const WELCOME = Buffer.concat([message("R", "\0\0\0\0"), message("Z", "I")]);

export function refusal(code: string, text: string): Buffer {
  return message("E", `SFATAL\0C${code}\0M${text}\0\0`);
}

export function applicationNameOf(startup: Buffer): string {
  const fields = startup.toString("utf8", 8).split("\0");
  const index = fields.findIndex((field, at) => at % 2 === 0 && field === "application_name");
  return index < 0 ? "" : (fields[index + 1] ?? "");
}

/** Cuts a client's bytes into messages, copying a long one only once. */
export class MessageReader {
  private chunks: Buffer[] = [];
  private buffered = 0;
  /** The startup message has no type byte. */
  private lengthAt = 0;
  private needed = 4;

  /** The messages that `chunk` completes, or `undefined` if the client speaks something else. */
  read(chunk: Buffer): Buffer[] | undefined {
    const messages: Buffer[] = [];
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    if (this.buffered < this.needed) return messages;
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    for (;;) {
      this.needed = this.lengthAt + 4;
      if (rest.length < this.needed) break;
      const length = rest.readUInt32BE(this.lengthAt);
      if (length < 4 || length > MAX_MESSAGE_BYTES) return undefined;
      this.needed = this.lengthAt + length;
      if (rest.length < this.needed) break;
      messages.push(rest.subarray(0, this.needed));
      rest = rest.subarray(this.needed);
      this.lengthAt = 1;
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.buffered = rest.length;
    return messages;
  }
}
