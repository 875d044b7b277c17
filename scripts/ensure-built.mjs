// Installs and builds, each only if its inputs changed. Plain JavaScript, as it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const INSTALL = { inputs: ["package-lock.json"], stamp: "node_modules/.installed-from" };
// Making the embedded store's template takes seconds, so it outlives other builds.
const TEMPLATE = {
  inputs: ["scripts/make-store-template.ts", "package-lock.json"],
  stamp: "node_modules/.template-from",
};
const BUILD = {
  inputs: [...TEMPLATE.inputs, "src", "migrations", "tsconfig.json", "package.json"],
  // A build by hand, perhaps of another branch, changes these and leaves the stamp.
  outputs: ["dist"],
  stamp: "node_modules/.built-from",
};

function filesUnder(path) {
  if (!existsSync(path)) return [];
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesUnder(join(path, name))) : [path];
}

function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesUnder).sort()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

function ifChanged({ inputs, outputs = [], stamp }, work) {
  const current = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === current + fingerprint(outputs)) return;
  rmSync(stamp, { force: true });
  work();
  writeFileSync(stamp, current + fingerprint(outputs));
}

function npm(...args) {
  // Progress goes to stderr, since stdout belongs to the command that follows.
  // Under the test runner NODE_ENV is "test", for which Vite would build a larger page.
  const env = { ...process.env, NODE_ENV: undefined };
  const { status } = spawnSync("npm", args, { env, stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// npm runs this script as `prepare` at the end of its own install.
if (!process.argv.includes("--installed")) {
  ifChanged(INSTALL, () => npm("install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"));
}
ifChanged(TEMPLATE, () => rmSync("dist", { recursive: true, force: true }));
ifChanged(BUILD, () => {
  // The compiler leaves the output of deleted sources behind.
  for (const name of existsSync("dist") ? readdirSync("dist") : []) {
    if (!/^empty-store-.*\.gz$/.test(name)) rmSync(join("dist", name), { recursive: true });
  }
  npm("run", "--silent", "build");
});
