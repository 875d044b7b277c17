import { chmodSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ExplainedError, messageOf } from "../../lib/errors.ts";
import { findProgram, type Program, runTool } from "./program.ts";

type Unpack = (program: Program, folder: string) => Promise<void>;

const ORIGINS: [name: string, load: () => Promise<Unpack>][] = [
  ["the Debian package", async () => (await import("./debian-package.ts")).unpackDebianPackage],
  ["the official release", async () => (await import("./official-release.ts")).unpackOfficialRelease],
];

function cacheFolder(): string {
  // Root starts Postgres as another user, who cannot enter root's home.
  const usual = process.getuid?.() === 0 ? "/var/cache" : join(homedir(), ".cache");
  return join(process.env.XDG_CACHE_HOME || usual, "rightsizer");
}

/** `folder` appears whole and working or not at all, so neither an interruption nor a second process can spoil it. */
async function fill(folder: string, program: Program, unpack: Unpack): Promise<void> {
  mkdirSync(cacheFolder(), { recursive: true });
  const staging = mkdtempSync(`${folder}-`);
  try {
    chmodSync(staging, 0o755);
    await unpack(program, staging);
    await runTool(join(staging, program.name), ["--version"]);
    if (!findProgram(program.name, [folder])) renameSync(staging, folder);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** The path of an installed copy of the program, else of one unpacked into the user's cache. Needs no root. */
export async function obtainProgram(program: Program): Promise<string> {
  const folder = join(cacheFolder(), program.name);
  const found =
    [program.name, ...(program.aliases ?? [])].map((name) => findProgram(name)).find(Boolean) ??
    findProgram(program.name, [...program.debianFolders("/"), folder]);
  if (found) return found;

  const failures: string[] = [];
  for (const [origin, load] of ORIGINS) {
    process.stderr.write(`${program.name} is not installed. Trying to unpack ${origin} into ${folder}\n`);
    try {
      await fill(folder, program, await load());
      return join(folder, program.name);
    } catch (error) {
      failures.push(`  ${origin}: ${messageOf(error)}`);
    }
  }
  throw new ExplainedError(
    `Could not get ${program.name}.\n${failures.join("\n")}\nInstall it with ${program.installHint}, and put it on PATH.`,
  );
}
