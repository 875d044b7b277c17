import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/lib/package-root.ts";
import { tempDir } from "./support/cleanup.ts";

/** Runs one of `npm run lint`'s programs on a project of these files. */
function lint(program: string, args: string[], files: Record<string, string>) {
  const cwd = tempDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return spawnSync(packagePath(`node_modules/.bin/${program}`), args, { cwd, encoding: "utf8" });
}

const checkLayers = (files: Record<string, string>) => lint("tsx", [packagePath("scripts/check-layers.ts")], files);

test("imports may go down, or stay in their folder", () => {
  const files = {
    "src/api/a.ts": 'import "./b.ts";\nimport type { M } from "../model/m.ts";',
    "src/web/w.tsx": 'import type { Reply } from "../api/schemas/replies.ts";',
  };
  expect(checkLayers(files)).toMatchObject({ status: 0, stderr: "" });
});

test("every other import, a folder in no layer and a repeated type name are named", () => {
  const { status, stderr } = checkLayers({
    "src/model/up.ts": 'import { a } from "../api/a.ts";',
    "src/model/type.ts": 'import type {\n  A,\n} from "../store/a.ts";\nexport type Twice = A;',
    "src/lib/lazy.ts": 'await import("../cli/a.ts");\ninterface Twice {}',
    "src/analyzer/sideways.ts": 'export * from "../collector/a.ts";',
    "src/web/page.tsx": 'import { a } from "../store/a.ts";',
    "src/misc/a.ts": "",
  });
  expect(status).toBe(1);
  for (const fault of [
    "model/up.ts imports api/a.ts",
    "model/type.ts imports store/a.ts",
    "lib/lazy.ts imports cli/a.ts",
    "analyzer/sideways.ts imports collector/a.ts",
    "web/page.tsx imports store/a.ts",
    "misc/a.ts is in no layer",
    "The type Twice is declared in",
  ])
    expect(stderr).toContain(fault);
});

test("a cycle of types alone fails", () => {
  const { linter } = JSON.parse(readFileSync(packagePath("biome.json"), "utf8"));
  const { status, stderr } = lint("biome", ["lint", "."], {
    "biome.json": JSON.stringify({ linter }),
    "src/model/a.ts": 'import type { B } from "./b.ts";\nexport type A = B[];\n',
    "src/model/b.ts": 'import type { A } from "./a.ts";\nexport type B = { a: A };\n',
  });
  expect(status).toBe(1);
  expect(stderr).toContain("noImportCycles");
});
