import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { MAX_FILE_BYTES } from "../../src/manifests/repository/source-file.ts";
import { writeFiles } from "../../src/manifests/repository/write.ts";
import { advice, app, deployment, edit, plan, repository } from "./support.ts";

const manifest = deployment(app("1"));
const items = [advice("1", "2")];

it("keeps a file's mode, and writes through a link", () => {
  const root = repository({ "shared/web.yaml": manifest });
  chmodSync(join(root, "shared/web.yaml"), 0o751);
  symlinkSync("shared/web.yaml", join(root, "link.yaml"));
  symlinkSync(".", join(root, "loop"));
  symlinkSync("nowhere", join(root, "broken.yaml"));
  expect(edit(root, items).read("link.yaml")).toContain("cpu: 2");
  expect(lstatSync(join(root, "link.yaml")).isSymbolicLink()).toBe(true);
  expect(statSync(join(root, "shared/web.yaml")).mode & 0o777).toBe(0o751);
  expect(readdirSync(join(root, "shared"))).toEqual(["web.yaml"]);
});

it("follows a link out of the given folder only if the link itself is given", () => {
  const root = repository({ "outside/web.yaml": manifest, "inside/readme": "" });
  symlinkSync("../outside/web.yaml", join(root, "inside/web.yaml"));
  expect(edit(root, items, { paths: ["inside"] })).toMatchObject({
    files: [],
    reasons: expect.stringContaining("outside the paths given"),
  });
  expect(edit(root, items, { paths: ["inside/web.yaml"] }).files).toHaveLength(1);
});

it("writes no file if one has changed meanwhile", () => {
  const root = repository({ "a.yaml": manifest, "b.yaml": manifest.replace("web", "api") });
  const { files } = plan(root, [...items, advice("1", "2", { name: "api" })]);
  writeFileSync(join(root, "b.yaml"), "saved: since");
  expect(() => writeFiles(files)).toThrow("b.yaml cannot be written (it changed after it was read)");
  expect(readdirSync(root).sort()).toEqual([".git", "a.yaml", "b.yaml"]);
  expect(["a.yaml", "b.yaml"].map((name) => readFileSync(join(root, name), "utf8"))).toEqual([
    manifest,
    "saved: since",
  ]);
});

const laughs = Array.from({ length: 9 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]\n`).join("");

it.each([
  ["Latin-1", Buffer.from(`# café\n${manifest}`, "latin1"), "is not UTF-8"],
  ["UTF-16", Buffer.from(`\ufeff${manifest}`, "utf16le"), "is not UTF-8"],
  ["UTF-16 with no BOM", Buffer.from(manifest, "utf16le"), "is not UTF-8"],
  ["CR line ends", manifest.replaceAll("\n", "\r"), "end in CR alone"],
  ["broken YAML", `a: 1\n---\n${manifest}\tx: 1\n`, "web.yaml:12 cannot be read as YAML"],
  ["an unknown alias", `${manifest}a: *b\n`, "*b names no complete anchor"],
  ["an alias in its own anchor", `${manifest}a: &a [*a]\n`, "*a names no complete anchor"],
  ["aliases that multiply", `${manifest}a0: &a0 x\n${laughs}`, "aliases expand to over 1000000 values"],
  ["deep nesting", `${manifest}a: ${"[".repeat(101)}${"]".repeat(101)}\n`, "nested over 100 levels"],
  ["very deep nesting", `${manifest}a: ${"[".repeat(20_000)}${"]".repeat(20_000)}\n`, "nested over 100 levels"],
  ["a huge file", manifest.padEnd(MAX_FILE_BYTES + 1), "at most 16 MiB"],
])("refuses %s", (_, content, message) => {
  const root = repository({ "web.yaml": content, "other.yaml": manifest.replace("web", "api") });
  expect(() => plan(root, items)).toThrow(message);
  expect(
    plan(root, [advice("1", "2", { name: "api" })], { manifests: { ignore: ["**/web.yaml"] } }).files,
  ).toHaveLength(1);
});

it("passes over files that hold no pod", () => {
  const others = {
    "fr.yaml": Buffer.from("a: café", "latin1"),
    "tsconfig.json": "{ // no\n",
    "node_modules/x/web.yaml": manifest,
  };
  expect(edit({ ...others, "web.yaml": manifest }, items).files).toHaveLength(1);
});
