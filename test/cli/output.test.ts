import { expect, test } from "vitest";
import { parse } from "yaml";
import { explanation } from "../../src/cli/output/explanation.ts";
import { DATA_FORMATS } from "../../src/cli/output/formats.ts";
import { table } from "../../src/cli/output/table.ts";
import { WEEK } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";
import { pod, requests } from "../api/fleet.ts";

const facts = { window: { start: 0, end: WEEK }, dataAt: WEEK, notices: [], failures: [] };
const current = requests(1);

function item(overrides: Partial<Recommendation>): Recommendation {
  const recommended = { ...requests(0.3, 512 * Mi), memoryLimitBytes: 896 * Mi };
  return pod({ name: "checkout", recommended, ...overrides })[0];
}

async function textOf(pieces: AsyncIterable<string>) {
  let text = "";
  for await (const piece of pieces) text += piece;
  return text;
}

test("the table orders by change, keeps long names whole, and shows findings and totals", async () => {
  const items = [
    item({ name: "steady", status: "keep", recommended: current }),
    item({}),
    item({
      name: "a-name-that-is-much-too-long-for-the-first-column-of-the-table",
      recommended: { ...current, memoryRequestBytes: 8 * Gi, memoryLimitBytes: 10 * Gi },
      findings: [{ code: "oom-killed", severity: "critical", message: "" }],
    }),
  ];
  expect(`\n${await textOf(table(facts, [items], "EUR", 100))}`).toMatchInlineSnapshot(`
    "
    Advice from the 7 days up to 1970-01-08T00:00:00Z

    WORKLOAD                                PODS  CPU REQUEST  CPU LIMIT  MEM REQUEST  MEM LIMIT  EUR/MO
    shop/a-name-that-is-much-too-long-for-the-first-column-of-the-table
                                               2  1            none       1Gi→8Gi      2Gi→10Gi      +54
      ! oom-killed
    shop/checkout                              2  1→300m       none       1Gi→512Mi    2Gi→896Mi     -34
    shop/steady                                2  1            none       1Gi          2Gi

    3 containers: 2 to resize, 1 to keep, 0 withheld.
      CPU requested     6 → 4.6 (-23%)
      Memory requested  6Gi → 19Gi (+217%)
      EUR a month       152 → 173 (+13%), the price of what is requested
                        34 to save, 54 to add

    At risk now, marked "!": shop/a-name-that-is-much-too-long-for-the-first-column-of-the-table.
    For the reasons: rightsizer explain
    shop/a-name-that-is-much-too-long-for-the-first-column-of-the-table, with the same options.
    "
  `);
});

const AWKWARD = [
  "no",
  "1e3",
  "=cmd()",
  'a,"b"',
  "x\u001b[2J\u009b\u202e\u007f",
  "two\nlines\r",
  "\u2028\u0085",
  "'\\ é😀",
];
const awkward = AWKWARD.map((text) => item({ cluster: text, name: text, container: text, team: text }));

test("JSON and YAML read back as the items, however they are batched", async () => {
  const batches = [[], awkward.slice(0, 3), [], awkward.slice(3)];
  expect(JSON.parse(await textOf(DATA_FORMATS.json(facts, batches))).items).toEqual(awkward);
  const yaml = await textOf(DATA_FORMATS.yaml(facts, batches));
  for (const version of ["1.1", "1.2"] as const) expect(parse(yaml, { version }).items).toEqual(awkward);
});

test("no format lets a name steer the terminal", async () => {
  const outputs = [
    ...Object.values(DATA_FORMATS).map((format) => textOf(format(facts, [awkward]))),
    textOf(table(facts, [awkward], "USD", 100)),
    ...awkward.map((one) => explanation([one], facts.window, 100)),
  ];
  for (const output of await Promise.all(outputs)) {
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
});

test("CSV has a line for each item, and no formula", async () => {
  const lines = (await textOf(DATA_FORMATS.csv(facts, [awkward]))).trimEnd().split("\n");
  expect(lines).toHaveLength(AWKWARD.length + 1);
  expect(lines[3]).toMatch(/^"'=cmd\(\)",shop,Deployment,"'=cmd\(\)",/);
});
