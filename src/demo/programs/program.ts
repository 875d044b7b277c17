import { execFile } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
export interface Program {
  name: string;
  /** Other names that it has on PATH. */
  aliases?: string[];
  debianPackage: string;
  /** Where the Debian package puts it, given the folder that stands for `/`. */
  debianFolders(root: string): string[];
  release?: Release;
  /** Completes "Install it with …". */
  installHint: string;
}

/** A gzipped tar archive with one top folder, which holds the program. */
export interface Release {
  url: string;
  sha256: string;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function pathFolders(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(Boolean);
}

/** The program's path in the first folder that has it. */
export function findProgram(name: string, folders: string[] = pathFolders()): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return folders.map((folder) => join(folder, file)).find(isExecutable);
}

/** Fails with the last line that the tool wrote to stderr. */
export function runTool(tool: string, args: string[]): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(tool, args, { maxBuffer: 64 << 20 }, (error, _stdout, stderr) => {
      if (error) reject(new Error(`${tool}: ${stderr.trim().split("\n").at(-1) || error.message}`));
      else resolve();
    });
  });
}
