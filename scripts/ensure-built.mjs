// Installs and builds, each only if its inputs changed. Plain JavaScript, as it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const INSTALL = { inputs: ["package-lock.json"], stamp: "node_modules/.installed-from" };
const BUILD = {
  inputs: ["src", "migrations", "scripts/make-store-template.ts", "tsconfig.json", "package.json", "package-lock.json"],
  stamp: "dist/.built-from",
};

function filesUnder(path) {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesUnder(join(path, name))) : [path];
}

function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesUnder).sort()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

function ifChanged({ inputs, stamp }, work) {
  const current = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === current) return;
  rmSync(stamp, { force: true });
  work();
  writeFileSync(stamp, current);
}

function npm(...args) {
  // Progress goes to stderr, since stdout belongs to the command that follows.
  const { status } = spawnSync("npm", args, { stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// npm runs this script as `prepare` at the end of its own install.
if (!process.argv.includes("--installed")) {
  ifChanged(INSTALL, () => npm("install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"));
}
ifChanged(BUILD, () => {
  // The compiler leaves the output of deleted sources behind.
  for (const folder of ["dist/src", "dist/migrations"]) rmSync(folder, { recursive: true, force: true });
  npm("run", "--silent", "build");
});
