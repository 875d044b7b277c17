// The thread that holds the data folder and runs Postgres in it.
import { once } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../lib/errors.ts";
import { startBackend } from "./backend.ts";
import { claimFolder } from "./claim.ts";
import { Gate } from "./gate.ts";
import { SharedSession } from "./session.ts";

export interface HolderSettings {
  dataDir: string;
  /** The same folder, by a path that is short enough for a socket. */
  host: string;
  port: number;
  exclusive: boolean;
}

export type HolderReport = { state: "ready" | "outrun" } | { state: "failed"; reason: string };

function report(message: HolderReport): void {
  parentPort?.postMessage(message);
}

function fail(reason: string): void {
  report({ state: "failed", reason });
  process.exit(1);
}

async function hold({ dataDir, host, port, exclusive }: HolderSettings): Promise<void> {
  const session = new SharedSession();
  const gate = new Gate(session, exclusive);
  let claimed = false;
  const server = await claimFolder(host, port, (socket) => (claimed ? gate.accept(socket) : socket.destroy()));
  if (!server) return report({ state: "outrun" });
  claimed = true;

  const backend = await startBackend(dataDir, fail);
  session.start(backend);
  report({ state: "ready" });

  if (parentPort) await once(parentPort, "message");
  await gate.close();
  // The socket outlives Postgres, so that nobody else opens the files while they are being written.
  await backend.close();
  process.exit(0);
}

hold(workerData).catch((error) => fail(messageOf(error)));
