// Part of `npm run lint`: imports go down the layers, and no two types share a name. Biome finds cycles between files.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { groupBy } from "../src/lib/collections.ts";

/** From the top. A folder imports only from the rows below it. */
const LAYERS = [
  ["cli"],
  ["demo"],
  ["service", "web"],
  ["api"],
  ["reports", "manifests"],
  ["pipeline"],
  ["collector", "analyzer"],
  ["store", "prometheus", "kube"],
  ["config"],
  ["model"],
  ["lib"],
];
/** The page runs in a browser, so it takes less than its row would allow. */
const WEB_IMPORTS = /^(web|model|lib)\/|^api\/schemas\//;

const root = process.argv[2] ?? "src";
const folderOf = (path: string): string => path.split("/")[0] ?? "";
const rowOf = (path: string): number => LAYERS.findIndex((row) => row.includes(folderOf(path)));

function mayImport(file: string, target: string): boolean {
  if (folderOf(file) === "web") return WEB_IMPORTS.test(target);
  if (target.startsWith("../")) return folderOf(file) === "store" && target.startsWith("../migrations/");
  return folderOf(file) === folderOf(target) || rowOf(target) > rowOf(file);
}

const files = readdirSync(root, { recursive: true, encoding: "utf8" })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path: path.replaceAll(sep, "/"), text: readFileSync(join(root, path), "utf8") }));

const badImports = files.flatMap(({ path, text }) => {
  if (rowOf(path) < 0) return [`${path} is in no layer. Move it, or add its folder to scripts/check-layers.ts.`];
  return [...text.matchAll(/\b(?:from |import ?\(?)\s*"(\.[^"]*)"/g)]
    .map(([, specifier = ""]) => relative(root, join(root, dirname(path), specifier)).replaceAll(sep, "/"))
    .filter((target) => !mayImport(path, target))
    .map((target) => `${path} imports ${target}, which is not in a layer below it.`);
});

const types = files.flatMap(({ path, text }) =>
  [...text.matchAll(/^(?:export )?(?:interface|type|class) (\w+)/gm)].map(([, name]) => ({ name, path })),
);
const repeatedNames = [...groupBy(types, ({ name }) => name)]
  .filter(([, places]) => places.length > 1)
  .map(([name, places]) => `The type ${name} is declared in ${places.map(({ path }) => path).join(" and ")}.`);

for (const fault of [...badImports, ...repeatedNames]) {
  console.error(fault);
  process.exitCode = 1;
}
