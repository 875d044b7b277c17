import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { packagePath } from "../../src/lib/package-root.ts";

test("the alert rules fire when they should", () => {
  const output = execFileSync("promtool", ["test", "rules", packagePath("test/deploy/alerts.yml")], {
    encoding: "utf8",
  });
  expect(output).toContain("SUCCESS");
});
