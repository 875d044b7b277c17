import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { answersOk, freePort } from "../../src/demo/server-process.ts";
import { packagePath } from "../../src/lib/package-root.ts";
import { cleanUpLater } from "../support/cleanup.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { freshStoreArgs } from "../support/stores.ts";

test("npm start serves, and a SIGTERM to npm stops the service too", async () => {
  const prometheus = await startPrometheus({ workloads: [] });
  const port = await freePort();
  const args = [...prometheus.args, ...(await freshStoreArgs()), "--port", String(port)];
  // Without `prestart`, which could rebuild dist under the other tests.
  const npm = spawn("npm", ["start", "--ignore-scripts", "--", ...args], { cwd: packagePath("."), stdio: "ignore" });
  cleanUpLater(() => void npm.kill());
  const isReady = () => answersOk(`http://127.0.0.1:${port}/readyz`);
  await expect.poll(isReady, { timeout: 120_000 }).toBe(true);

  npm.kill("SIGTERM");
  expect(await once(npm, "exit")).toEqual([0, null]);
  expect(await isReady()).toBe(false);
});
