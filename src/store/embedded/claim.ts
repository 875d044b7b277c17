// Whoever listens on the highest-numbered socket in the folder holds it. The kernel closes a dead holder's socket,
// so nothing is ever stuck, and since only a new number can be claimed, nobody removes a file that is in use.
import { randomBytes } from "node:crypto";
import { chmodSync, linkSync, readdirSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { codeOf } from "../../lib/errors.ts";

/** `pg` connects to this name when given the folder as its host and the number as its port. */
const SOCKET_PREFIX = ".s.PGSQL.";

function socketPath(folder: string, port: number): string {
  return join(folder, `${SOCKET_PREFIX}${port}`);
}

function listPorts(folder: string): number[] {
  const sockets = readdirSync(folder).filter((name) => /^\.s\.PGSQL\.\d+$/.test(name));
  return sockets.map((name) => Number(name.slice(SOCKET_PREFIX.length)));
}

function isListening(path: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = connect(path, () => {
      probe.destroy();
      resolve(true);
    });
    probe.on("error", (error) => {
      if (["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(codeOf(error))) resolve(false);
      else if (["EAGAIN", "ECONNRESET"].includes(codeOf(error))) resolve(true);
      else reject(error);
    });
  });
}

/** The newest socket's number, 0 if there is none, and whether its holder is alive. */
export async function findHolder(folder: string): Promise<{ port: number; alive: boolean }> {
  const port = Math.max(0, ...listPorts(folder));
  return { port, alive: port > 0 && (await isListening(socketPath(folder, port))) };
}

/** Takes the folder as number `port`, whose predecessor is dead. Gives `undefined` if another process was quicker. */
export async function claimFolder(
  folder: string,
  port: number,
  onConnection: (socket: Socket) => void,
): Promise<Server | undefined> {
  // Listening first and linking second means that a numbered socket never exists without its listener.
  const draft = join(folder, `.claim.${randomBytes(6).toString("hex")}`);
  const server = createServer(onConnection);
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(draft, resolve));
  try {
    chmodSync(draft, 0o600);
    linkSync(draft, socketPath(folder, port));
    // A slow claimant can link a number that a later holder has already cleared away.
    const ports = listPorts(folder);
    if (Math.max(...ports) === port) {
      for (const old of ports) if (old < port) rmSync(socketPath(folder, old), { force: true });
      return server;
    }
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  server.close();
  return undefined;
}
