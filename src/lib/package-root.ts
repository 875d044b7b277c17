import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

// This file runs from dist/src once built, and from src under the test runner.
const root = new URL(import.meta.url.endsWith(".ts") ? "../../" : "../../../", import.meta.url);

/** The absolute path of a file that ships in the package, such as `queries/cpu-rate.promql`. */
export function packagePath(relativePath: string): string {
  return fileURLToPath(new URL(relativePath, root));
}

interface PackageJson {
  version: string;
  peerDependencies: Record<string, string>;
}

let manifest: PackageJson | undefined;

export function packageJson(): PackageJson {
  manifest ??= JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as PackageJson;
  return manifest;
}

export function packageVersion(): string {
  return packageJson().version;
}
