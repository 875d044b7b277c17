import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { findProgram, type Program, runTool } from "./program.ts";

/** Downloads the package and those of its dependencies that the system lacks, and returns their files. */
async function download(name: string, aptFolder: string): Promise<string[]> {
  const archives = join(aptFolder, "archives");
  for (const folder of ["lists", "archives"]) mkdirSync(join(aptFolder, folder, "partial"), { recursive: true });
  // The system's hooks are meant for the system's own lists.
  writeFileSync(join(aptFolder, "apt.conf"), "#clear APT::Update;\n");
  // Lists of its own, since the system's may be empty and only root can fill them.
  const settings = [`Dir::State::Lists=${aptFolder}/lists`, `Dir::Cache=${aptFolder}`, "Debug::NoLocking=true"];
  const apt = (...args: string[]): Promise<void> =>
    runTool("apt-get", ["-c", join(aptFolder, "apt.conf"), ...settings.flatMap((line) => ["-o", line]), ...args]);
  // One broken source fails the update, though another may have the package.
  await apt("update").catch(() => {});
  await apt("install", "--download-only", "--reinstall", "--no-install-recommends", "--yes", name);
  return readdirSync(archives)
    .filter((file) => file.endsWith(".deb"))
    .map((file) => join(archives, file));
}

/** Runs an unpacked program with the libraries and fonts that were unpacked beside it. */
function launcher(pathInRoot: string): string {
  return `#!/bin/sh
root="\${0%/*}/root"
for folder in "$root"/usr/lib/*-linux-* "$root"/usr/lib/*-linux-*/pulseaudio "$root"/lib/*-linux-*; do
  export LD_LIBRARY_PATH="$folder\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
[ -d "$root/etc/fonts" ] && export FONTCONFIG_PATH="$root/etc/fonts" XDG_DATA_HOME="$root/usr/share"
exec "$root/${pathInRoot}" "$@"
`;
}

/** Leaves a launcher in `folder` for the program and for each other program of its package's folder. Needs no root. */
export async function unpackDebianPackage(program: Program, folder: string): Promise<void> {
  if (!findProgram("apt-get")) throw new Error("this system has no apt-get");
  const aptFolder = join(folder, "apt");
  const root = join(folder, "root");
  for (const file of await download(program.debianPackage, aptFolder)) await runTool("dpkg-deb", ["-x", file, root]);
  rmSync(aptFolder, { recursive: true });

  const path = findProgram(program.name, program.debianFolders(root));
  if (!path) throw new Error(`the package ${program.debianPackage} does not hold ${program.name}`);
  for (const name of readdirSync(dirname(path))) {
    writeFileSync(join(folder, name), launcher(relative(root, join(dirname(path), name))), { mode: 0o755 });
  }
}
