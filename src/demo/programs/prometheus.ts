import { join } from "node:path";
import type { Program, Release } from "./program.ts";

const VERSION = "3.5.0";
const CHECKSUMS: Record<string, string> = {
  "linux-amd64": "e811827af26d822afb09a4f28314f61b618b12cff5369835a67f674d8b46f39a",
  "linux-arm64": "173389cc42bf09c4e6e54cb53fa07a5a835d7c261e14775d2183181d6e385d1c",
  "darwin-amd64": "5856d0c306e7d852d9a79788b20acb630501b3fab120b69f5317d6b0732dea57",
  "darwin-arm64": "c17bc2c992f0b5515eebe2b4ccd626214f8e309a0fe6ec40ed13c42ec13d05fb",
};

function officialRelease(): Release | undefined {
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const sha256 = CHECKSUMS[platform];
  const releases = "https://github.com/prometheus/prometheus/releases/download";
  return sha256 ? { url: `${releases}/v${VERSION}/prometheus-${VERSION}.${platform}.tar.gz`, sha256 } : undefined;
}

export const PROMETHEUS: Program = {
  name: "prometheus",
  debianPackage: "prometheus",
  debianFolders: (root) => [join(root, "usr/bin")],
  release: officialRelease(),
  installHint: "`apt install prometheus` or `brew install prometheus`, or from https://prometheus.io/download/",
};
