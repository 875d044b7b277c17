import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { packagePath } from "../../src/lib/package-root.ts";
import { cleanUpLater, tempDir } from "./cleanup.ts";

export interface CliOptions {
  env?: Record<string, string | undefined>;
  /** An empty folder unless given. */
  cwd?: string;
  stdin?: string;
  /** The entry to run, in place of this checkout's. */
  entry?: string;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  child: ChildProcess;
  /** The output so far. */
  output: { stdout: string; stderr: string };
  exited: Promise<CliResult>;
  /** Waits for a match in stdout or stderr, and fails if the process exits without one. */
  waitFor(pattern: RegExp): Promise<RegExpExecArray>;
  stop(signal?: NodeJS.Signals): Promise<CliResult>;
}

/** Starts the built product, with none of the developer's own settings or data. */
export function startCli(args: string[], options: CliOptions = {}): RunningCli {
  const home = tempDir();
  const inherited = Object.entries(process.env).filter(([name]) => !/^(RIGHTSIZER_|XDG_|NODE_ENV$)/.test(name));
  const child = spawn(process.execPath, [options.entry ?? packagePath("dist/src/cli/main.js"), ...args], {
    cwd: options.cwd ?? home,
    env: { ...Object.fromEntries(inherited), HOME: home, ...options.env },
  });
  child.stdin.on("error", () => {}).end(options.stdin);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  let running = true;
  const exited = new Promise<CliResult>((resolve) =>
    child.on("close", (code) => {
      running = false;
      resolve({ code, ...output });
    }),
  );
  const stop = (signal: NodeJS.Signals = "SIGTERM"): Promise<CliResult> => {
    child.kill(signal);
    return exited;
  };
  const waitFor = async (pattern: RegExp): Promise<RegExpExecArray> => {
    for (; ; await sleep(25)) {
      const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
      if (match) return match;
      if (!running) throw new Error(`rightsizer exited without printing ${pattern}:\n${output.stderr}`);
    }
  };
  cleanUpLater(async () => {
    const deadline = setTimeout(() => child.kill("SIGKILL"), 10_000);
    await stop();
    clearTimeout(deadline);
  });
  return { child, output, exited, waitFor, stop };
}

export function runCli(args: string[], options?: CliOptions): Promise<CliResult> {
  return startCli(args, options).exited;
}
