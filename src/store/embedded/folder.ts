import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";

// A socket's path holds 103 bytes on macOS and 107 on Linux, and the names in the folder take up to 20.
const MAX_FOLDER_BYTES = 80;

export function defaultDataDir(): string {
  const xdg = process.env.XDG_DATA_HOME;
  if (xdg && isAbsolute(xdg)) return join(xdg, "rightsizer");
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share", "rightsizer");
}

/** Creates the folder, and gives a path to it that a socket's name can follow. */
export function prepareFolder(dataDir: string): { host: string; release(): void } {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  if (Buffer.byteLength(dataDir) <= MAX_FOLDER_BYTES) return { host: dataDir, release(): void {} };
  const parent = mkdtempSync(
    join(Buffer.byteLength(tmpdir()) <= MAX_FOLDER_BYTES - 20 ? tmpdir() : "/tmp", "rightsizer-"),
  );
  const host = join(parent, "d");
  symlinkSync(dataDir, host);
  return { host, release: () => rmSync(parent, { recursive: true, force: true }) };
}
