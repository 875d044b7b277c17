import { relative } from "node:path";
import { expect, it } from "vitest";
import { LESS, NOW, OVERLAY_CASES, overlay, twoOverlays, web } from "./overlays.ts";
import { advice, app, deployment, edit, plan, repository } from "./support.ts";

const prod = advice(NOW, LESS, { namespace: "prod" });

it.each(OVERLAY_CASES)("$title", ({ files, items, changed, reason = "" }) => {
  const result = edit(files, items);
  expect(result.files.map(({ file }) => relative(result.root, file.path))).toEqual(changed);
  expect(result.reasons).toContain(reason);
});

it("sees the overlays of a base even if only the base is given", () => {
  for (const path of ["base", "base/web.yaml"]) {
    expect(edit(twoOverlays, [prod], { paths: [path] })).toMatchObject({
      files: [],
      reasons: expect.stringContaining("there is no advice for it"),
    });
    expect(edit(twoOverlays, [prod, { ...prod, namespace: "dev" }], { paths: [path] }).read("base/web.yaml")).toContain(
      "300m",
    );
  }
});

it("writes nothing outside the given overlay", () => {
  expect(edit(twoOverlays, [advice(NOW, "2 1Gi - 2Gi", { namespace: "prod" })], { paths: ["prod"] })).toMatchObject({
    files: [],
    reasons: expect.stringContaining("outside the paths given"),
  });
  const patched = {
    ...twoOverlays,
    ...overlay("prod", "patches: [{path: env.yaml}]"),
    "prod/env.yaml": web("- name: app\n"),
  };
  const result = edit(patched, [prod], { paths: ["prod"] });
  expect(result.files).toHaveLength(1);
  expect(result.read("prod/env.yaml")).toContain("memory: 896Mi");
});

it("counts a base that is also deployed as it is", () => {
  const files = { ...twoOverlays, "base/web.yaml": deployment(app(NOW)) };
  const { read } = edit(files, [prod, { ...prod, namespace: "dev" }, advice(NOW, "500m 512Mi - 896Mi")]);
  expect(read("base/web.yaml")).toContain("cpu: 500m");
});

it("takes overlays for two clusters as one only if there is advice from both", () => {
  const files = { ...twoOverlays, "dev/kustomization.yaml": twoOverlays["prod/kustomization.yaml"] };
  expect(edit(files, [prod]).reasons).toContain("manifests.paths");
  expect(edit(files, [prod, { ...prod, cluster: "second" }]).read("base/web.yaml")).toContain("300m");
});

it("edits the patch over a remote base", () => {
  const files = {
    "kustomization.yaml": "namespace: prod\nresources: [https://example.com/base]\npatches: [{path: size.yaml}]\n",
    "size.yaml": web(app("1 1Gi 1 2Gi")),
  };
  expect(edit(files, [advice("1 1Gi 1 2Gi", NOW, { namespace: "prod" })]).read("size.yaml")).toContain(
    "limits: {cpu: null, memory: 2Gi}",
  );
});

it("refuses a cycle", () => {
  const root = repository({ "a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]" });
  expect(() => plan(root, [prod])).toThrow("includes itself");
});
