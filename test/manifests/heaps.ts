import { parseQuantity } from "../../src/model/quantity.ts";
import { overlay, web } from "./overlays.ts";
import { advice, block, indent, sizes } from "./support.ts";

export const bytes = (text: string) => parseQuantity(text) as number;

/** The advice of a scan that knows of no heap: a peak of 300Mi, and a limit of 384Mi. */
export const blind = (more = {}, current = "1 2Gi - 4Gi") =>
  advice(current, "1 320Mi - 384Mi", { observed: { memoryPeakBytes: bytes("300Mi") }, ...more });

/** A heap of 3Gi that could be 512Mi. Alone, only the request is lowered. */
export function paired(
  { ceiling = "3Gi" as string | null, to = "512Mi", values = "1 768Mi - 1Gi", runtime = "jvm" } = {},
  more = {},
) {
  const size = bytes(to) / bytes("1Mi");
  const text = { nodejs: `--max-old-space-size=${size}`, go: `GOMEMLIMIT=${size}MiB` }[runtime] ?? `-Xmx${size}m`;
  return advice("1 3Gi - 4Gi", "1 2Gi - 4Gi", {
    observed: { memoryPeakBytes: bytes("2Gi") },
    heap: {
      runtime,
      currentBytes: ceiling === null ? null : bytes(ceiling),
      liveBytes: bytes("200Mi"),
      recommendedBytes: bytes(to),
      setting: { text },
      recommended: sizes(values),
    },
    ...more,
  });
}

export const env = (name: string, value: string) => `env: [{name: ${name}, value: ${JSON.stringify(value)}}]`;

export const container = (launch: string, values = "1 3Gi - 4Gi", name = "app") =>
  `- name: ${name}\n${indent(launch, 2)}\n  resources: ${block(values)}\n`;

const FIRST = "/spec/template/spec/containers/0";
const jsonPatch = (...operations: object[]) =>
  `patches:\n- target: {kind: Deployment}\n  patch: |-\n${operations.map((each) => `    - ${JSON.stringify(each)}\n`).join("")}`;
const merging = (launch: string) => ({
  ...overlay("prod", "patches: [{path: patch.yaml}]"),
  "prod/patch.yaml": web(`- name: app\n${indent(launch, 2)}\n`),
});
const base = (launch: string) => ({
  "base/kustomization.yaml": "resources: [web.yaml]\n",
  "base/web.yaml": web(container(launch)),
});
const TWO = "env: [{name: TZ, value: UTC}, {name: JAVA_OPTS, value: -Xmx8g}]";

/** Overlays that each build a heap of 3Gi, and the one file that has it. The cluster tests give them to Kustomize. */
export const HEAP_OVERLAYS = [
  {
    title: "a base's flag",
    files: { ...base(env("JAVA_OPTS", "-Xmx3g")), ...merging(env("TZ", "UTC")) },
    file: "base/web.yaml",
  },
  {
    title: "a variable that a patch overrides",
    files: { ...base(TWO), ...merging(env("JAVA_OPTS", "-Xmx3g")) },
    file: "prod/patch.yaml",
  },
  {
    title: "a variable that a patch deletes",
    files: { ...base(TWO), ...merging("env: [{name: JAVA_OPTS, $patch: delete}]\nargs: [-Xmx3g]") },
    file: "prod/patch.yaml",
  },
  {
    title: "arguments that a patch replaces",
    files: { ...base("args: [-Xmx8g]"), ...merging("args: [-Xmx3g]") },
    file: "prod/patch.yaml",
  },
  {
    title: "an argument that a JSON patch adds",
    files: {
      ...base("args: [-server]"),
      ...overlay("prod", jsonPatch({ op: "add", path: `${FIRST}/args/-`, value: "-Xmx3g" })),
    },
    file: "prod/kustomization.yaml",
  },
  {
    title: "a value that a JSON patch replaces",
    files: {
      ...base(TWO),
      ...overlay("prod", jsonPatch({ op: "replace", path: `${FIRST}/env/1/value`, value: "-Xmx3g" })),
    },
    file: "prod/kustomization.yaml",
  },
  {
    title: "a JSON patch after a merge patch has moved the variable",
    files: {
      ...base(TWO),
      ...merging(env("JAVA_OPTS", "-Xmx6g")),
      ...overlay(
        "prod",
        `${jsonPatch({ op: "replace", path: `${FIRST}/env/0/value`, value: "-Xmx3g" }).replace("\n", "\n- path: patch.yaml\n")}`,
      ),
    },
    file: "prod/kustomization.yaml",
  },
];
