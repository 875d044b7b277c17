import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { TestProject } from "vitest/node";
import { obtainProgram } from "../../src/demo/programs/obtain-program.ts";
import { PROMETHEUS } from "../../src/demo/prometheus-server.ts";
import { packagePath } from "../../src/lib/package-root.ts";
import { chromiumPath } from "./chromium.ts";
import { launchPostgres } from "./postgres-server.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
    tempRoot: string;
  }
}

/** The command line and worker threads run from dist. */
function build(): void {
  execFileSync(process.execPath, [packagePath("scripts/ensure-built.mjs")], { stdio: "inherit" });
}

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  build();
  project.onTestsRerun(build);
  // On PATH, so that tests find promtool, and commands with an empty home do not fetch Prometheus again.
  process.env.PATH += delimiter + dirname(await obtainProgram(PROMETHEUS));
  // Fetched here, where no time-out runs. If it cannot be had, the browser tests say so.
  await chromiumPath().catch(() => {});
  const postgres = await launchPostgres();
  const tempRoot = mkdtempSync(join(tmpdir(), "rightsizer-test-"));
  project.provide("postgresUrl", postgres.url);
  project.provide("tempRoot", tempRoot);
  return async () => {
    await postgres.remove();
    rmSync(tempRoot, { recursive: true, force: true, maxRetries: 5 });
  };
}
