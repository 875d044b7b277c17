import type { Socket } from "node:net";
import { applicationNameOf, MessageReader, ROLE, refusal, SQLSTATE, WELCOME } from "./protocol.ts";
import type { SharedSession } from "./session.ts";

/** Admits connections to the session, and keeps track of guests and locks. */
export class Gate {
  private readonly clients = new Set<Socket>();
  private readonly guests = new Set<Socket>();
  private readonly locks = new Set<string>();
  private shut = false;

  constructor(
    private readonly session: SharedSession,
    private readonly exclusive: boolean,
  ) {}

  accept(socket: Socket): void {
    const reader = new MessageReader();
    let started = false;
    let request: Buffer[] = [];
    const handle = (message: Buffer): void => {
      if (!started) {
        started = true;
        const refused = this.admit(socket, applicationNameOf(message));
        if (refused) socket.end(refused);
        else socket.write(WELCOME);
        return;
      }
      const type = message.toString("latin1", 0, 1);
      if (type === "X") {
        socket.destroy();
        return;
      }
      request.push(message);
      if (type !== "Q" && type !== "S") return;
      this.session.submit(socket, Buffer.concat(request));
      request = [];
    };

    this.clients.add(socket);
    socket.on("data", (chunk) => {
      const messages = reader.read(chunk);
      if (!messages) socket.destroy();
      for (const message of messages ?? []) if (socket.writable) handle(message);
    });
    // A client that vanishes is cleaned up on "close", which follows.
    socket.on("error", () => {});
    socket.on("close", () => {
      this.clients.delete(socket);
      this.guests.delete(socket);
      this.session.leave(socket);
    });
  }

  /** An exclusive holder is a service being stopped, and does not wait for its guests. */
  async close(): Promise<void> {
    if (!this.exclusive) for (const guest of this.guests) await closed(guest);
    this.shut = true;
    await Promise.all([...this.clients].map((client) => closed(client.destroy())));
  }

  /** Returns the refusal, if there is one. */
  private admit(socket: Socket, role: string): Buffer | undefined {
    if (this.shut) return refusal(SQLSTATE.tryAgain, "the store is closing");
    if (role === ROLE.successor) return refusal(this.exclusive ? SQLSTATE.inUse : SQLSTATE.tryAgain, "in use");
    if (role === ROLE.guest) this.guests.add(socket);
    if (role.startsWith(ROLE.lockPrefix)) {
      if (this.locks.has(role)) return refusal(SQLSTATE.locked, "the lock is taken");
      this.locks.add(role);
      socket.on("close", () => this.locks.delete(role));
    }
    return undefined;
  }
}

function closed(socket: Socket): Promise<void> {
  return new Promise((resolve) => socket.once("close", () => resolve()));
}
