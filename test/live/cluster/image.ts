import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes a folder as an image of one layer, in the form of `docker save`, since no registry is at hand. */
export function writeImage(file: string, files: string, tags: string[], config: object) {
  const staging = `${file}.parts`;
  mkdirSync(staging, { recursive: true });
  const layer = join(staging, "layer.tar");
  execFileSync("tar", ["--create", "--numeric-owner", "--file", layer, "--directory", files, "."]);
  const digest = `sha256:${createHash("sha256").update(readFileSync(layer)).digest("hex")}`;
  const description = { architecture: "amd64", os: "linux", config, rootfs: { type: "layers", diff_ids: [digest] } };
  writeFileSync(join(staging, "config.json"), JSON.stringify(description));
  const manifest = [{ Config: "config.json", RepoTags: tags, Layers: ["layer.tar"] }];
  writeFileSync(join(staging, "manifest.json"), JSON.stringify(manifest));
  mkdirSync(dirname(file), { recursive: true });
  execFileSync("tar", [
    "--create",
    "--file",
    file,
    "--directory",
    staging,
    "manifest.json",
    "config.json",
    "layer.tar",
  ]);
  rmSync(staging, { recursive: true });
}
