import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, it } from "vitest";
import { Document, isCollection, parse, visit } from "yaml";
import { unifiedDiff } from "../../src/manifests/report/diff.ts";
import { FIELDS_IN_YAML_ORDER, qosClassOf, REQUEST_AND_LIMIT, sizeOf } from "../../src/model/resources.ts";
import { advice, block, deployment, edit, indent, sizes, words } from "./support.ts";

const runs = (numRuns: number) => ({
  seed: Number(process.env.SEED ?? 8),
  numRuns: Number(process.env.RUNS ?? numRuns),
});

/** Four words in which no request is above its limit. */
function fourWords(requestsMayBeUnset: boolean) {
  const pair = (values: string[]) =>
    fc.tuple(fc.nat(3), fc.nat(3), fc.nat(3), fc.nat(3)).map(([a, b, noRequest, noLimit]) => {
      const limit = noLimit === 0 ? "-" : values[Math.max(a, b)];
      return [requestsMayBeUnset && noRequest === 0 ? "-" : values[Math.min(a, b)], limit];
    });
  return fc
    .tuple(pair(["50m", "300m", "1", "2500m"]), pair(["64Mi", "500M", "1Gi", "3Gi"]))
    .map(([cpu, memory]) => [cpu[0], memory[0], cpu[1], memory[1]].join(" "));
}

/** A lone limit is also the request. */
function running(text: string) {
  const [cpu, memory, cpuLimit, memoryLimit] = text.split(" ");
  return [cpu === "-" ? cpuLimit : cpu, memory === "-" ? memoryLimit : memory, cpuLimit, memoryLimit].join(" ");
}

const style = fc.record({
  indent: fc.integer({ min: 2, max: 4 }),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(0, 30, 80),
  flowCollectionPadding: fc.boolean(),
  choices: fc.array(fc.nat(11), { minLength: 40, maxLength: 40 }),
  crlf: fc.boolean(),
  bom: fc.boolean(),
  finalBreak: fc.boolean(),
  json: fc.nat(7).map((n) => n === 0),
});

function print(
  object: object,
  { choices, crlf, bom, finalBreak, json, ...options }: typeof style extends fc.Arbitrary<infer T> ? T : never,
) {
  const document = new Document(object, { aliasDuplicateObjects: false });
  let count = 0;
  visit(document, {
    Node(key, node) {
      const choice = choices[count++ % choices.length];
      if (isCollection(node)) {
        node.flow = key !== null && choice < 3;
        if (choice % 2 === 0 && key === "value") node.items.reverse();
      } else if (key === "value") {
        if (choice < 2 && typeof node.value === "string") node.type = choice === 0 ? "QUOTE_SINGLE" : "QUOTE_DOUBLE";
        if (choice % 4 === 1) node.comment = ` note${count}, {a: "b`;
      } else if (key === "key" && choice === 11) node.commentBefore = ` above${count}`;
    },
  });
  let text = json ? `${JSON.stringify(object, null, options.indent - 2)}\n` : document.toString(options);
  if (!finalBreak) text = text.slice(0, -1);
  return (bom ? "\ufeff" : "") + (crlf ? text.replaceAll("\n", "\r\n") : text);
}

const isOurs = (line: string) => /cpu|memory|requests|limits|resources|^[\s{},]*$/.test(line);

it("gives the advised values in any style, and leaves the rest as it was", () => {
  const container = fc.record({
    from: fourWords(true),
    to: fourWords(false),
    gpu: fc.boolean(),
    blank: fc.constantFrom(undefined, null, {}),
  });
  fc.assert(
    fc.property(fc.array(container, { minLength: 1, maxLength: 3 }), style, (containers, chosen) => {
      const object = parse(deployment("[]"));
      object.spec.template.spec.containers = containers.map(({ from, gpu, blank }, i) => {
        const resources = parse(block(from));
        if (gpu) resources.limits = { ...resources.limits, "nvidia.com/gpu": 1 };
        return {
          name: `c${i}`,
          resources: Object.keys(resources).length > 0 ? resources : blank,
          script: "a # b\nc: d\n",
        };
      });
      const before = print(object, chosen);
      const items = containers.map(({ from, to }, i) => advice(running(from), to, { container: `c${i}` }));
      const result = edit({ "web.yaml": before }, items);
      const after = result.read("web.yaml");
      expect(result.reasons).toBe("");

      const [was, is] = [before, after].map((text) =>
        chosen.json ? JSON.parse(text.replace("\ufeff", "")) : parse(text),
      );
      for (const { name, resources } of is.spec.template.spec.containers) {
        const { to, gpu } = containers[Number(name.slice(1))];
        expect(running(words(resources))).toBe(to);
        expect(resources?.limits?.["nvidia.com/gpu"]).toBe(gpu ? 1 : undefined);
      }
      for (const each of [was, is].flatMap(({ spec }) => spec.template.spec.containers)) delete each.resources;
      expect(is).toEqual(was);
      expect(after.match(/# (note|above)\d+/g)).toEqual(before.match(/# (note|above)\d+/g));
      expect(after.startsWith("\ufeff")).toBe(chosen.bom);
      expect(after.endsWith("\n")).toBe(before.endsWith("\n"));
      expect(after).not.toMatch(chosen.crlf ? /[^\r]\n/ : /\r/);
      // In flow style the pair before a new one gains a comma.
      const others = (text: string) => text.split(/,?\r?\n/).filter((line) => !isOurs(line) && !/^\s*#/.test(line));
      // Flow style may put a whole container on the line that changes.
      if (!/\{[^\n]*name|name[^\n]*\}/.test(before.slice(before.indexOf("containers")).replace(/#.*/g, "")))
        expect(others(after)).toEqual(others(before));
      if (after !== before)
        expect(applyPatch(before, unifiedDiff("web.yaml", before, after), { autoConvertLineEndings: false })).toBe(
          after,
        );
    }),
    runs(300),
  );
});

it("never harms a workload that shares a base", () => {
  const overlay = fc.record({
    own: fc.subarray([0, 1, 2, 3]),
    values: fourWords(false),
    to: fourWords(false),
    state: fc.constantFrom("resize", "resize", "resize", "keep", "withheld", "absent"),
  });
  const merged = (base: string, patch: object) => {
    const { requests, limits } = parse(base);
    return words({ requests: { ...requests, ...patch.requests }, limits: { ...limits, ...patch.limits } });
  };
  const resourcesIn = (text: string) => parse(text).spec.template.spec.containers[0].resources;
  const isValid = (text: string) =>
    REQUEST_AND_LIMIT.every(
      ([request, limit]) => sizeOf(request, sizes(text)[request]) <= sizeOf(limit, sizes(text)[limit]),
    );

  fc.assert(
    fc.property(fourWords(true), fc.array(overlay, { minLength: 2, maxLength: 3 }), (base, overlays) => {
      const manifest = (text: string) =>
        deployment(`- name: app\n${indent(`resources: ${block(text)}\n`, 2)}`, "{name: web}");
      const files: Record<string, string> = {
        "base/kustomization.yaml": "resources: [web.yaml]",
        "base/web.yaml": manifest(base),
      };
      const befores = overlays.map(({ own, values }, i) => {
        const patch = values
          .split(" ")
          .map((word, index) => (own.includes(index) ? word : "-"))
          .join(" ");
        files[`n${i}/kustomization.yaml`] = `namespace: n${i}\nresources: [../base]\npatches: [{path: patch.yaml}]`;
        files[`n${i}/patch.yaml`] = manifest(patch);
        return running(merged(block(base), parse(block(patch))));
      });
      fc.pre(befores.every(isValid));
      const items = overlays.flatMap(({ state, to }, i) =>
        state === "absent"
          ? []
          : advice(befores[i], { resize: to, keep: befores[i], withheld: null }[state], { namespace: `n${i}` }),
      );

      const result = edit(files, items);
      overlays.forEach(({ state, to }, i) => {
        const after = running(
          merged(
            JSON.stringify(resourcesIn(result.read("base/web.yaml"))),
            resourcesIn(result.read(`n${i}/patch.yaml`)),
          ),
        );
        const covers = (text: string) =>
          FIELDS_IN_YAML_ORDER.every(
            (field) => sizeOf(field, sizes(after)[field]) >= sizeOf(field, sizes(text)[field]),
          );
        expect(isValid(after)).toBe(true);
        expect(covers(befores[i]) || (state === "resize" && covers(to))).toBe(true);
        if (state === "resize" && !covers(to))
          expect(result.skipped.map(({ subject }) => subject)).toContain(`Deployment n${i}/web`);
        const [was, advised, is] = [befores[i], state === "resize" ? to : befores[i], after].map((text) =>
          qosClassOf([sizes(text)]),
        );
        if (was !== "BestEffort") expect([was, advised]).toContain(is);
      });
    }),
    runs(200),
  );
});
