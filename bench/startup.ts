// How long the command takes to start, beside an empty Node program.
import { spawnSync } from "node:child_process";
import { CLI, printTable } from "./product.ts";

function medianMs(args: string[]): number {
  const times = Array.from({ length: 31 }, () => {
    const start = performance.now();
    spawnSync(process.execPath, args);
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[15] as number;
}

const commands = {
  "an empty Node program": ["-e", ""],
  "--help": [CLI, "--help"],
  "scan --help": [CLI, "scan", "--help"],
};
printTable(Object.entries(commands).map(([name, args]) => ({ Command: name, "Median of 31, ms": medianMs(args) })));
