// The build saves the sections' defaults, so that a run without a config file need not load the schema library.
import { readFileSync } from "node:fs";
import { packagePath } from "../lib/package-root.ts";
import type { Config } from "./config.ts";

export const DEFAULTS_PATH = packagePath("dist/default-config.json");

export function readBuiltDefaults(): Config {
  return JSON.parse(readFileSync(DEFAULTS_PATH, "utf8"));
}
