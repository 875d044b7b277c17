import { readdirSync, readFileSync } from "node:fs";
import { parser } from "@prometheus-io/lezer-promql";
import { expect, test } from "vitest";
import { matcher, promql } from "../src/prometheus/promql.ts";

const FILLERS: Record<string, string> = { matchers: 'a="b"', range: "7d", step: "5m", window: "1h", overTime: "rate" };

test.each(readdirSync("queries"))("%s says why, and parses", (file) => {
  const text = readFileSync(`queries/${file}`, "utf8");
  const slots = [...text.matchAll(/\$([a-zA-Z]+)/g)].map(([, slot = ""]) => [slot, FILLERS[slot] ?? "name"]);
  expect(text).toMatch(/^# \S/);
  expect(parser.parse(promql(file.replace(".promql", ""), Object.fromEntries(slots))).toString()).not.toContain("⚠");
});

test("outside text stays inside its string", () => {
  const matchers = matcher("cluster", "=", '"} or vector(1) # $metric\n\\');
  expect(promql("state", { metric: "up", matchers })).toBe('up{cluster="\\"} or vector(1) # $metric\\n\\\\"}');
  expect(() => promql("state", { metric: "up" })).toThrow("unfilled slot $matchers");
});
