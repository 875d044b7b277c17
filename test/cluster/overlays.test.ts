import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { groupWorkloads } from "../../src/manifests/advice/workloads.ts";
import { buildPatch } from "../../src/manifests/patch/build.ts";
import { HEAP_OVERLAYS, paired } from "../manifests/heaps.ts";
import { OVERLAY_CASES, web } from "../manifests/overlays.ts";
import { advice, app, block, edit, indent, NOW, repository, sizes, words } from "../manifests/support.ts";

function build(folder: string) {
  const output = execFileSync("kustomize", ["build", folder], { encoding: "utf8", stdio: "pipe" });
  return parseAllDocuments(output).map((document) => document.toJS());
}

/** By `namespace/name/container`. Each overlay's folder is named as its namespace. */
function builtValues(root: string, keys: string[]) {
  const objects = [...new Set(keys.map((key) => key.split("/")[0]))].flatMap((folder) => build(join(root, folder)));
  return Object.fromEntries(
    objects.flatMap(({ metadata, spec }) =>
      spec.template.spec.containers.map(({ name, resources }) => [
        `${metadata.namespace}/${metadata.name}/${name}`,
        words(resources),
      ]),
    ),
  );
}

it.each(OVERLAY_CASES)("Kustomize agrees that $title", ({ files, items, built }) => {
  const root = repository(files);
  const before = builtValues(root, Object.keys(built));
  for (const { namespace, name, container, current } of items)
    expect(sizes(before[`${namespace}/${name}/${container}`])).toEqual(current);
  edit(root, items);
  expect(builtValues(root, Object.keys(built))).toEqual(built);
});

it.each(HEAP_OVERLAYS)("Kustomize builds the pair from $title", ({ files }) => {
  const root = repository(files);
  const built = () => {
    const [container] = build(join(root, "prod"))[0].spec.template.spec.containers;
    return [JSON.stringify(container).match(/-Xmx\w+/g), words(container.resources)];
  };
  expect(built()).toEqual([["-Xmx3g"], "1 3Gi - 4Gi"]);
  edit(root, [paired({}, { namespace: "prod" })]);
  expect(built()).toEqual([["-Xmx512m"], "1 768Mi - 1Gi"]);
});

it("Kustomize takes our patches, and never reorders init containers for them", () => {
  const from = "1 1Gi 1 2Gi";
  const root = repository({
    "web.yaml": `${web(app(from))}      initContainers:\n${indent(app(from, "a") + app(from, "b"), 8)}`,
  });
  const patchedWith = (...inits: ReturnType<typeof advice>[]) => {
    const items = [advice(from, "2 1Gi - 3Gi"), ...inits.map((item) => ({ ...item, containerType: "init" as const }))];
    writeFileSync(
      join(root, "kustomization.yaml"),
      `resources: [web.yaml]\n${buildPatch(groupWorkloads(items, NOW)[0]).kustomize}`,
    );
    const { initContainers, containers } = build(root)[0].spec.template.spec;
    return [...initContainers, ...containers].map(({ name, resources }) => `${name} ${words(resources)}`);
  };
  const [a, b] = [advice(from, from, { container: "a" }), advice(from, "3 1Gi - 2Gi", { container: "b" })];
  expect(patchedWith(a, b)).toEqual([`a ${from}`, "b 3 1Gi - 2Gi", "app 2 1Gi - 3Gi"]);
  expect(() => patchedWith(b, a)).toThrow(/test/);
});

it.each(["{}", block("- - 100m")])("Helm renders a removed limit as gone, over defaults of %s", (defaults) => {
  const files = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "values.yaml": `resources: ${defaults}\n`,
    "templates/web.yaml": "resources: {{ toJson .Values.resources }}\n",
    "prod.yaml": `resources: ${block("1 1Gi 1 2Gi")}\n`,
  };
  const { root } = edit(files, [advice("1 1Gi 1 2Gi", "1500m 1Gi - 2Gi")], {
    manifests: { values: [{ file: "prod.yaml" }] },
  });
  const rendered = execFileSync("helm", ["template", root, "--values", join(root, "prod.yaml")], { encoding: "utf8" });
  expect(parse(rendered).resources).toEqual({ requests: { cpu: "1500m", memory: "1Gi" }, limits: { memory: "2Gi" } });
});
