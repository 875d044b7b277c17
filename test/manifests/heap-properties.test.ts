import fc from "fast-check";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { Mi } from "../../src/model/quantity.ts";
import { bytes, paired } from "./heaps.ts";
import { overlay } from "./overlays.ts";
import { edit, plan, sizes } from "./support.ts";

const runs = (numRuns: number) => ({
  seed: Number(process.env.SEED ?? 15),
  numRuns: Number(process.env.RUNS ?? numRuns),
});

/** Each gives a heap of 3Gi under a limit of 4Gi, and has its own reader, which gives Mi. */
const FLAGS = [
  { runtime: "jvm", name: "JAVA_TOOL_OPTIONS", value: "-Xms3g -Xmx3g", read: /-Xmx(\d+)([mg])/ },
  { runtime: "jvm", name: "JAVA_OPTS", value: "-Da=3072 -XX:MaxHeapSize=3072m -Db=3072m", read: /Size=(\d+)([mg])/ },
  { runtime: "jvm", name: "JAVA_OPTS", value: "-XX:MaxRAMPercentage=75", read: /Percentage=([\d.]+)()/ },
  { runtime: "nodejs", name: "NODE_OPTIONS", value: "--max_old_space_size=3072", read: /size=(\d+)()/ },
  { runtime: "go", name: "GOMEMLIMIT", value: "3GiB", read: /(\d+)([MG])iB/ },
];
type Flag = (typeof FLAGS)[number];

const PLACES = [
  ({ name, value }: Flag) => ({ env: [{ name, value }] }),
  ({ name, value }: Flag) => ({ command: ["sh", "-c", `${name}="${value}" exec ./start --port 3072`] }),
  ({ name, value }: Flag) => ({ args: [`set -e\nexport ${name}='${value}'\nexec ./start\n`] }),
];

function heapOf(container: { resources: { limits: { memory: string } } }, { read }: Flag) {
  const [text, number, unit] = read.exec(JSON.stringify(container)) as RegExpExecArray;
  if (text.startsWith("Percentage")) return (Number(number) / 100) * bytes(container.resources.limits.memory);
  return Number(number) * (/g/i.test(unit) ? 1024 : 1) * Mi;
}

const need = fc.record({
  heap: fc.constantFrom(256, 640, 1024, 3584),
  room: fc.constantFrom(128, 448, 1024),
  kind: fc.constantFrom("pair", "pair", "pair", "pair", "blind", "snoozed", "idle", "missing"),
  ownLimit: fc.boolean(),
  ownFlag: fc.boolean(),
});

const fleet = fc.record({
  flag: fc.constantFrom(...FLAGS),
  place: fc.constantFrom(...PLACES),
  needs: fc.array(need, { minLength: 1, maxLength: 3 }),
  style: fc.record({
    lineWidth: fc.constantFrom(0, 30),
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE"),
    collectionStyle: fc.constantFrom("block", "flow"),
  }),
  crlf: fc.boolean(),
  share: fc.constantFrom(0, 0, 0.7),
  include: fc.constantFrom([], ["drifted" as const]),
});

it("leaves every overlay its old heap and limit, or a heap and room that it needs, and no stale scan splits them", () => {
  let pairs = 0;
  fc.assert(
    fc.property(fleet, ({ flag, place, needs, style, crlf, share, include }) => {
      const resources = { requests: { cpu: "1", memory: "3Gi" }, limits: { memory: "4Gi" } };
      const manifest = (more: object) => {
        const spec = { template: { spec: { containers: [{ name: "app", ...more }] } } };
        const text = stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec }, style);
        return crlf ? text.replaceAll("\n", "\r\n") : text;
      };
      const files = {
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "base/web.yaml": manifest({ ...place(flag), resources }),
      };
      const items = needs.flatMap(({ heap, room, kind, ownLimit, ownFlag }, i) => {
        Object.assign(files, overlay(`n${i}`, "patches: [{path: patch.yaml}]"), {
          [`n${i}/patch.yaml`]: manifest({ ...(ownFlag && place(flag)), ...(ownLimit && { resources }) }),
        });
        const more = {
          blind: { heap: undefined, recommended: sizes("1 320Mi - 384Mi") },
          snoozed: { snooze: { until: "2100-01-01T00:00:00Z" } },
          idle: { findings: [{ code: "idle", severity: "info" }] },
        }[kind];
        const pair = { runtime: flag.runtime, to: `${heap}Mi`, values: `1 ${heap}Mi - ${heap + room}Mi` };
        return kind === "missing" ? [] : [paired(pair, { namespace: `n${i}`, ...more })];
      });
      const settings = { include, thresholds: { share, cpuCores: 0, memoryBytes: 0 } };
      const { read, root, changes } = edit(files, items, settings);

      const containerIn = (name: string) => parse(read(name)).spec.template.spec.containers[0];
      const base = containerIn("base/web.yaml");
      for (const [i, { heap, room, kind }] of needs.entries()) {
        const patch = containerIn(`n${i}/patch.yaml`);
        const built = { ...base, ...patch, resources: { ...base.resources, ...patch.resources } };
        const [ceiling, limit] = [heapOf(built, flag), bytes(built.resources.limits.memory)];
        expect(bytes(built.resources.requests.memory)).toBeLessThanOrEqual(limit);
        const start = /-Xms(\w+) -Xmx(\w+)/.exec(JSON.stringify(built));
        expect(start?.[1]).toBe(start?.[2]);
        if (limit >= bytes("4Gi") && ceiling === (flag.value.includes("Percentage") ? 0.75 * limit : bytes("3Gi")))
          continue;
        pairs++;
        expect(kind).toMatch(/pair|idle/);
        expect(ceiling).toBeGreaterThanOrEqual(heap * Mi);
        // A percentage is rounded up to a tenth.
        expect(limit - ceiling).toBeGreaterThanOrEqual(room * Mi - limit / 1000);
      }

      const stale = items.map((item) => ({ ...item, heap: undefined }));
      const written = new Set(changes.flatMap(({ field, subject }) => (field === "heap" ? subject : [])));
      const undone = plan(root, stale, { include: ["drifted"] }).changes.filter(
        ({ field, subject }) => written.has(subject) && field !== "memoryRequestBytes",
      );
      expect(undone).toEqual([]);
    }),
    runs(150),
  );
  expect(pairs).toBeGreaterThan(30);
});
