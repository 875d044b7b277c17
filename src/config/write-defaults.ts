// Run by `npm run build`.
import { writeFileSync } from "node:fs";
import { DEFAULTS_PATH } from "./built-defaults.ts";
import { defaultConfig } from "./config.ts";

writeFileSync(DEFAULTS_PATH, JSON.stringify(defaultConfig()));
