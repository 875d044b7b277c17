// Installs and builds, each only if its inputs changed. Plain JavaScript, as it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function filesUnder(path) {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesUnder(join(path, name))) : [path];
}

function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesUnder).sort()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

function npmIfChanged(args, inputs, stampFile) {
  const current = fingerprint(inputs);
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === current) return;
  // Progress goes to stderr, since stdout belongs to the command that follows.
  const { status } = spawnSync("npm", args, { stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(stampFile, current);
}

const install = ["install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
npmIfChanged(install, ["package-lock.json"], "node_modules/.installed-from");
const sources = ["src", "migrations", "tsconfig.json", "package.json", "package-lock.json"];
npmIfChanged(["run", "--silent", "build"], sources, "dist/.built-from");
