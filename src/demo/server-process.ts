import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ExplainedError } from "../lib/errors.ts";

const START_TIMEOUT_MS = 120_000;
const LOG_TAIL_CHARACTERS = 2000;

export interface ServerProcess {
  pid: number | undefined;
  stop(): Promise<void>;
}

interface ServerCommand {
  program: string;
  args: string[];
  options?: SpawnOptions;
  isReady(): Promise<boolean>;
  stopSignal?: NodeJS.Signals;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function answersOk(url: string): Promise<boolean> {
  return fetch(url, { signal: AbortSignal.timeout(5000) }).then(
    (reply) => reply.ok,
    () => false,
  );
}

/** Resolves once the server is ready. It is stopped when this process exits, at the latest. */
export async function startServer(command: ServerCommand): Promise<ServerProcess> {
  const child = spawn(command.program, command.args, { ...command.options, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  let running = true;
  const remember = (text: unknown): void => {
    log = `${log}${text}`.slice(-LOG_TAIL_CHARACTERS);
  };
  const kill = (): void => void child.kill(command.stopSignal ?? "SIGKILL");
  child.stderr.on("data", remember);
  child.on("error", remember);
  process.setMaxListeners(process.getMaxListeners() + 1).on("exit", kill);
  const closed = new Promise((resolve) => child.on("close", resolve)).then(() => {
    running = false;
    process.off("exit", kill).setMaxListeners(process.getMaxListeners() - 1);
  });
  const stop = (): Promise<void> => {
    kill();
    return closed;
  };

  for (const deadline = Date.now() + START_TIMEOUT_MS; running && Date.now() < deadline; await sleep(50)) {
    if (await command.isReady()) return { pid: child.pid, stop };
  }
  await stop();
  throw new ExplainedError(`${basename(command.program)} did not start. Its last output:\n${log.trim()}`);
}
