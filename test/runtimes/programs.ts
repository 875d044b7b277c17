// Builds and runs the programs in programs/, each of which keeps a cache of a fixed size and makes garbage.
import { execFile, spawn } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "../../src/demo/server-process.ts";
import { packagePath } from "../../src/lib/package-root.ts";
import { Ki, Mi } from "../../src/model/quantity.ts";
import type { Runtime } from "../../src/model/runtimes.ts";
import { cleanUpLater, tempDir } from "../support/cleanup.ts";

const run = promisify(execFile);
/** Each makes 4.5Mi of garbage, and replaces 0.5Mi of the cache. */
const ROUNDS = 500;
const TICKS_PER_SECOND = 100;

export interface Program {
  name: string;
  runtime: Runtime;
  library: string;
  liveMi: number;
  collector?: string;
  env?: Record<string, string>;
}

export interface RunningProgram extends Program {
  port: number;
  limitBytes: number;
  /** Rejects with its output if it ends first. */
  ready: Promise<void>;
  work(): Promise<void>;
  usage(): { residentBytes: number; peakBytes: number; threads: number; cpuSeconds: number };
  stop(): void;
}

/** Gives the folder that holds them. Maven, Go and npm keep what they fetch in their own caches. */
export async function buildPrograms(): Promise<string> {
  const folder = tempDir();
  cpSync(packagePath("test/runtimes/programs"), folder, { recursive: true });
  const [jvm, nodejs, go] = ["jvm", "nodejs", "go"].map((name) => ({ cwd: join(folder, name) }));
  const copying = ["-DoutputDirectory=jars", "-Dmdep.useSubDirectoryPerScope", "-Dmdep.stripVersion"];
  writeFileSync(join(folder, "jvm/jmx.yaml"), "rules: [{pattern: nothing}]\n");
  await Promise.all([
    run("mvn", ["-q", "-B", "dependency:copy-dependencies", ...copying], jvm).then(() =>
      run("javac", ["-cp", "jars/compile/*", "Service.java"], jvm),
    ),
    run("npm", ["ci", "--no-audit", "--no-fund"], nodejs),
    run("go", ["build", "-o", "service", "."], go),
  ]);
  return folder;
}

function commandOf({ runtime, library, collector }: Program, port: number, limitBytes: number): string[] {
  if (runtime === "nodejs") return [process.execPath, "service.mjs"];
  if (runtime === "go") return ["./service"];
  const agents: Record<string, string[]> = {
    jmx: [`-javaagent:jars/provided/jmx_prometheus_javaagent.jar=127.0.0.1:${port}:jmx.yaml`],
    otel: [
      "-javaagent:jars/provided/opentelemetry-javaagent.jar",
      ...["metrics.exporter=prometheus", "traces.exporter=none", "logs.exporter=none"].map((each) => `-Dotel.${each}`),
      ...["host=127.0.0.1", `port=${port}`].map((each) => `-Dotel.exporter.prometheus.${each}`),
    ],
  };
  // The JVM sizes its heap from MaxRAM as it would from a container's limit.
  const flags = [`-XX:MaxRAM=${limitBytes / Mi}m`, `-XX:+Use${collector}GC`, "-XX:+ExitOnOutOfMemoryError"];
  return ["java", ...flags, ...(agents[library] ?? []), "-cp", ".:jars/compile/*:jars/runtime/*", "Service"];
}

/** Nothing enforces the limit, so the caller holds the process's own peak against it. */
export async function startProgram(folder: string, program: Program, limitBytes: number): Promise<RunningProgram> {
  const port = await freePort();
  const [command = "", ...args] = commandOf(program, port, limitBytes);
  const child = spawn(command, [...args, program.library, ...[port, program.liveMi, ROUNDS].map(String)], {
    cwd: join(folder, program.runtime),
    env: { ...process.env, JAVA_TOOL_OPTIONS: undefined, NODE_OPTIONS: undefined, ...program.env },
  });
  const stop = (): void => void child.kill("SIGKILL");
  cleanUpLater(stop);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  const says = (word: string): Promise<void> =>
    new Promise((resolve, reject) => {
      child.stdout.on("data", () => output.split("\n").includes(word) && resolve());
      child.on("error", reject).on("close", () => reject(new Error(`${program.name} ended:\n${output}`)));
    });
  return {
    ...program,
    port,
    limitBytes,
    ready: says("ready"),
    stop,
    work() {
      child.stdin.write("\n");
      return says("done");
    },
    usage() {
      const [status, stat] = ["status", "stat"].map((file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8"));
      const field = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)?.[1]);
      const [user, system] = stat.split(") ")[1].split(" ").slice(11, 13).map(Number);
      return {
        residentBytes: field("VmRSS") * Ki,
        peakBytes: field("VmHWM") * Ki,
        threads: field("Threads"),
        cpuSeconds: (user + system) / TICKS_PER_SECOND,
      };
    },
  };
}
