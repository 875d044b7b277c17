import { execFile } from "node:child_process";

/** Fails with the last line that the tool wrote to stderr. */
export function runTool(tool: string, args: string[]): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(tool, args, { maxBuffer: 64 << 20 }, (error, _stdout, stderr) => {
      if (error) reject(new Error(`${tool}: ${stderr.trim().split("\n").at(-1) || error.message}`));
      else resolve();
    });
  });
}
