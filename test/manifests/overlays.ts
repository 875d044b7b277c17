import { advice, app, deployment, indent } from "./support.ts";

export const [NOW, LESS] = ["1 1Gi - 2Gi", "300m 512Mi - 896Mi"];

export const web = (containers: string) => deployment(containers, "{name: web, labels: {tier: front}}");
const base = (containers = app(NOW)) => ({
  "base/kustomization.yaml": "resources: [web.yaml]\n",
  "base/web.yaml": web(containers),
});
export const overlay = (namespace: string, more = "") => ({
  [`${namespace}/kustomization.yaml`]: `namespace: ${namespace}\nresources: [../base]\n${more}`,
});
export const twoOverlays = { ...base(), ...overlay("prod"), ...overlay("dev") };

const inline = (patch: string, target = "") =>
  `patches:\n- patch: |-\n${indent(patch, 4)}${target && `  target: ${target}\n`}`;
const prod = { namespace: "prod" };
const dev = { namespace: "dev" };
const FIRST = "/spec/template/spec/containers/0";

/** Repositories, their advice, and what each overlay must build afterwards. The cluster tests give them to Kustomize. */
export const OVERLAY_CASES = [
  {
    title: "a base gets the maximum",
    files: twoOverlays,
    items: [advice(NOW, "500m 256Mi - 3Gi", prod), advice(NOW, LESS, dev)],
    built: { "prod/web/app": "500m 512Mi - 3Gi", "dev/web/app": "500m 512Mi - 3Gi" },
    changed: ["base/web.yaml"],
  },
  {
    title: "an overlay with no advice holds its base up",
    files: twoOverlays,
    items: [advice(NOW, "300m 512Mi - 3Gi", prod)],
    built: { "prod/web/app": "1 1Gi - 3Gi", "dev/web/app": "1 1Gi - 3Gi" },
    changed: ["base/web.yaml"],
  },
  {
    title: "a value is changed where it comes from",
    files: {
      ...twoOverlays,
      ...overlay("prod", "patchesStrategicMerge: [size.yaml]\n"),
      "prod/size.yaml": web(app("4 - - 8Gi")),
    },
    items: [advice("4 1Gi - 8Gi", "2 768Mi - 4Gi", prod), advice(NOW, LESS, dev)],
    built: { "prod/web/app": "2 768Mi - 4Gi", "dev/web/app": "300m 768Mi - 896Mi" },
    changed: ["base/web.yaml", "prod/size.yaml"],
  },
  {
    title: "prefixes and suffixes add up, and a patch may use the first name",
    files: {
      ...base(),
      "mid/kustomization.yaml": "bases: [../base]\nnamePrefix: a-\nnameSuffix: -x\nnamespace: other\n",
      "prod/kustomization.yaml": `resources: [../mid]\nnamespace: prod\nnamePrefix: b-\nnameSuffix: -y\n${inline(web(app("4")))}`,
    },
    items: [advice("4 1Gi - 2Gi", LESS, { ...prod, name: "b-a-web-x-y" })],
    built: { "prod/b-a-web-x-y/app": LESS },
    changed: ["base/web.yaml", "prod/kustomization.yaml"],
  },
  {
    title: "a component is shared by the overlays that use it",
    files: {
      ...twoOverlays,
      ...overlay("prod", "components: [../big]\n"),
      ...overlay("stage", "components: [../big]\n"),
      "big/kustomization.yaml": `apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n${inline(web(app("4 4Gi - 8Gi")), "{labelSelector: 'tier in (front, edge)'}")}`,
    },
    items: [
      advice("4 4Gi - 8Gi", "2 1Gi - 4Gi", prod),
      advice("4 4Gi - 8Gi", "1 2Gi - 3Gi", { namespace: "stage" }),
      advice(NOW, LESS, dev),
    ],
    built: { "prod/web/app": "2 2Gi - 4Gi", "stage/web/app": "2 2Gi - 4Gi", "dev/web/app": LESS },
    changed: ["base/web.yaml", "big/kustomization.yaml"],
  },
  {
    title: "a limit in a patch becomes null, so that the base's does not come back",
    files: { ...base(app("1 1Gi 1 2Gi")), ...overlay("prod", inline(web(app("- - 2")))), ...overlay("dev") },
    items: [advice("1 1Gi 2 2Gi", NOW, prod)],
    built: { "prod/web/app": NOW, "dev/web/app": "1 1Gi 1 2Gi" },
    changed: ["prod/kustomization.yaml"],
  },
  {
    title: "JSON patches set values",
    files: {
      ...twoOverlays,
      ...overlay(
        "prod",
        inline(
          `- op: replace\n  path: ${FIRST}/resources/requests/cpu\n  value: "4"\n`,
          "{kind: Deployment, name: w.b}",
        ),
      ),
      ...overlay(
        "dev",
        "patchesJson6902:\n- target: {group: apps, version: v1, kind: Deployment, name: web}\n  path: size.json\n",
      ),
      "dev/size.json": JSON.stringify([{ op: "add", path: `${FIRST}/resources`, value: { requests: { cpu: "2" } } }]),
    },
    items: [advice("4 1Gi - 2Gi", "3 2Gi - 3Gi", prod), advice("2", LESS, dev)],
    built: { "prod/web/app": "3 2Gi - 3Gi", "dev/web/app": LESS },
    changed: ["base/web.yaml", "dev/size.json", "prod/kustomization.yaml"],
  },
  {
    title: "a JSON patch counts in the order that a merge patch left",
    files: {
      ...base(app(NOW)),
      ...overlay(
        "prod",
        `${inline(web(app("2", "side")))}- target: {name: web}\n  patch: |\n    - {op: add, path: ${FIRST}/resources/requests/cpu, value: 3}\n`,
      ),
    },
    items: [advice(NOW, LESS, prod), advice("3", "4 1Gi", { ...prod, container: "side" })],
    built: { "prod/web/app": LESS, "prod/web/side": "4 1Gi - -" },
    changed: ["base/web.yaml", "prod/kustomization.yaml"],
  },
  {
    title: "a key that a JSON patch removes stays in the base",
    files: {
      ...base(app("1 1Gi 1 2Gi")),
      ...overlay("dev"),
      ...overlay("prod", inline(`- {op: remove, path: ${FIRST}/resources/limits/cpu}\n`, "{name: web}")),
    },
    items: [advice("1 1Gi 1 2Gi", NOW, dev), advice(NOW, NOW, prod)],
    built: { "prod/web/app": NOW, "dev/web/app": "1 1Gi 1 2Gi" },
    changed: [],
    reason: "needs it to be there",
  },
  {
    title: "a shared request never passes an overlay's own limit",
    files: { ...twoOverlays, ...overlay("dev", inline(web(app("- - - 1Gi")))) },
    items: [advice(NOW, "1 1536Mi - 3Gi", prod), advice("1 1Gi - 1Gi", "1 1Gi - 1Gi", dev)],
    built: { "prod/web/app": NOW, "dev/web/app": "1 1Gi - 1Gi" },
    changed: [],
    reason: "memory request of 1536Mi, above its limit of 1Gi",
  },
  {
    title: "an overlay that deletes the workload holds nothing up",
    files: {
      ...twoOverlays,
      ...overlay("dev", inline("$patch: delete\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n")),
    },
    items: [advice(NOW, LESS, prod)],
    built: { "prod/web/app": LESS },
    changed: ["base/web.yaml"],
  },
  {
    title: "a patch whose target is another object changes nothing",
    files: {
      ...base(),
      ...overlay("prod", `commonLabels: {tier: back}\n${inline(web(app("4")), "{labelSelector: tier=back}")}`),
    },
    items: [advice(NOW, LESS, prod)],
    built: { "prod/web/app": LESS },
    changed: ["base/web.yaml"],
  },
  {
    title: "a target may use the name from a layer in between",
    files: {
      ...base(),
      "mid/kustomization.yaml": "resources: [../base]\nnamePrefix: a-\n",
      "prod/kustomization.yaml": `resources: [../mid]\nnamespace: prod\n${inline(web(app("4")), "{name: a-web}")}`,
    },
    items: [advice("4 1Gi - 2Gi", LESS, { ...prod, name: "a-web" })],
    built: { "prod/a-web/app": LESS },
    changed: ["base/web.yaml", "prod/kustomization.yaml"],
  },
  {
    title: "a pod that is spread over files changes in all or in none",
    files: { ...base(), ...overlay("prod", `patches:\n- patch: ${JSON.stringify(web(app("2", "side")))}\n`) },
    items: [advice(NOW, LESS, prod), advice("2", "3", { ...prod, container: "side" })],
    built: { "prod/web/app": NOW, "prod/web/side": "2 - - -" },
    changed: [],
    reason: "not a literal block",
  },
  {
    title: "a replacement of resources is not followed",
    files: {
      ...base(),
      ...overlay(
        "prod",
        "replacements:\n- sourceValue: '2'\n  targets:\n  - select: {kind: Deployment}\n    fieldPaths: [spec.template.spec.containers.0.resources.requests.cpu]\n",
      ),
    },
    items: [advice("2 1Gi - 2Gi", LESS, prod)],
    built: { "prod/web/app": "2 1Gi - 2Gi" },
    changed: [],
    reason: "has a replacement",
  },
  {
    title: "a patch's list replaces that of a custom kind",
    files: {
      ...base(),
      "base/web.yaml": web(app(NOW)).replace("apps/v1\nkind: Deployment", "argoproj.io/v1alpha1\nkind: Rollout"),
      ...overlay(
        "prod",
        inline(web(app("2")).replace("apps/v1\nkind: Deployment", "argoproj.io/v1alpha1\nkind: Rollout")),
      ),
    },
    items: [advice("2", LESS, { ...prod, kind: "Rollout" })],
    built: { "prod/web/app": LESS },
    changed: ["prod/kustomization.yaml"],
  },
];
