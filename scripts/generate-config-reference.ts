// `npm run generate`: writes config.schema.json and the reference in docs/configuration.md from the declarations.
import { writeFileSync } from "node:fs";
import { packagePath } from "../src/lib/package-root.ts";
import { generatedFiles } from "./config-reference.ts";

for (const [path, text] of Object.entries(generatedFiles())) writeFileSync(packagePath(path), text);
