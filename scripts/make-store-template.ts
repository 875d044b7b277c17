// Run by `npm run build`.
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { TEMPLATE_PATH, type TemplateIndex } from "../src/store/embedded/template.ts";

async function initialise(folder: string): Promise<void> {
  const { PGlite } = await import("@electric-sql/pglite");
  const postgres = await PGlite.create(folder, { initDbStartParams: ["--wal-segsize=4"] });
  // Two thirds of the files belong to databases that only CREATE DATABASE needs.
  for (const database of ["template0", "template1"]) {
    await postgres.exec(`alter database ${database} is_template false`);
    await postgres.exec(`drop database ${database}`);
  }
  await postgres.close();
}

function pack(folder: string): Buffer {
  const index: TemplateIndex = { folders: [], files: [] };
  for (const path of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const stats = statSync(join(folder, path));
    if (stats.isDirectory()) index.folders.push(path);
    else index.files.push([path, stats.size]);
  }
  const contents = index.files.map(([path]) => readFileSync(join(folder, path)));
  return gzipSync(Buffer.concat([Buffer.from(`${JSON.stringify(index)}\n`), ...contents]));
}

if (!existsSync(TEMPLATE_PATH)) {
  const folder = mkdtempSync(join(tmpdir(), "rightsizer-template-"));
  await initialise(folder);
  writeFileSync(`${TEMPLATE_PATH}.${process.pid}`, pack(folder));
  renameSync(`${TEMPLATE_PATH}.${process.pid}`, TEMPLATE_PATH);
  rmSync(folder, { recursive: true });
}
