import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { flat } from "../../src/demo/simulator/shapes.ts";
import { packagePath } from "../../src/lib/package-root.ts";
import { cloudEnv, reply, startLocalServer } from "../prometheus/servers.ts";
import { tempDir } from "../support/cleanup.ts";
import { runCli, startCli } from "../support/cli.ts";
import { startPrometheus, type TestPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";

const INSTALL_TIMEOUT_MS = 900_000;
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

function packedTarball() {
  const folder = tempDir();
  run(packagePath("."), "npm", "pack", "--pack-destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

// git installs what is committed, so this does not see changes in the working tree.
const gitUrl = () => `git+${pathToFileURL(packagePath("."))}`;

let prometheus: TestPrometheus;
beforeAll(async () => {
  const containers = [app({ cpu: flat(0.28, 0) })];
  prometheus = await startPrometheus({ workloads: [{ namespace: "shop", name: "cart", containers }] });
});
const ADVICE = { items: [{ name: "cart", resources: { requests: { cpu: "300m" } } }] };

describe.each([
  ["npm pack", packedTarball],
  ["a git URL", gitUrl],
])("installed from %s", (_origin, specifier) => {
  let project: string;
  let entry: string;
  beforeAll(() => {
    project = tempDir();
    writeFileSync(join(project, "package.json"), "{}");
    run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", specifier());
    entry = join(project, "node_modules/.bin/rightsizer");
  }, INSTALL_TIMEOUT_MS);

  test("it holds what it needs and no more", () => {
    const installed = join(project, "node_modules/rightsizer");
    const top = readdirSync(installed).filter((name) => name !== "node_modules");
    expect(top).toEqual([
      "CHANGELOG.md",
      "LICENSE",
      "README.md",
      "config.schema.json",
      "dist",
      "package.json",
      "queries",
    ]);
    const built = readdirSync(join(installed, "dist"), { recursive: true });
    expect(built.filter((path) => /\.(tsx?|map)$|\.test\.|(^|\/)\./.test(path))).toEqual([]);
    expect(existsSync(join(project, "node_modules/typescript"))).toBe(false);
    expect(readdirSync(join(project, "node_modules")).filter((name) => /^@aws|^@azure|^google/.test(name))).toEqual([]);
    expect(run(project, entry, "--help")).toContain("scan");
  });

  test("it scans", async () => {
    const { stdout, stderr, code } = await runCli(["scan", ...prometheus.args, "--output", "json"], { entry });
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject(ADVICE);
  });

  test("it serves the API and the dashboard", async () => {
    const service = startCli(["serve", ...prometheus.args, "--port", "0"], { entry });
    const [, url] = await service.waitFor(/Listening on (http:[^"\s]+)/);
    const read = () => fetch(`${url}/api/v1/recommendations`).then((reply) => reply.json());
    await expect.poll(read, { timeout: 120_000 }).toMatchObject(ADVICE);

    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text()) ?? [];
    expect((await fetch(new URL(script, url))).headers.get("content-type")).toContain("javascript");
    expect((await service.stop()).code).toBe(0);
  });
});

describe("installed globally", () => {
  let prefix: string;
  const install = (specifier: string) =>
    run(prefix, "npm", "install", "--global", "--prefix", prefix, "--prefer-offline", "--no-audit", specifier);
  beforeAll(() => {
    prefix = tempDir();
    install(packedTarball());
  }, INSTALL_TIMEOUT_MS);

  /** Its failure shows how far signing in got. */
  async function signIn(cloud: string, credentials: Record<string, string>) {
    const server = await startLocalServer((_, response) => reply(response, 401, {}));
    const args = ["--prometheus-url", server.url, "--prometheus-cloud", cloud];
    const { stdout, stderr } = await runCli(["doctor", ...args, "--prometheus-aws-region", "eu-west-1"], {
      entry: join(prefix, "bin/rightsizer"),
      env: cloudEnv(credentials),
    });
    return `${stdout}${stderr}`.replace(/\s+/g, " ");
  }

  test.each([
    ["aws", { AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: "s3cret" }, "401"],
    ["google", { GOOGLE_APPLICATION_CREDENTIALS: "/no/such/key.json" }, "Cannot sign in to Google Cloud"],
    ["azure", {}, "Cannot sign in to Azure"],
  ])(
    "it has no SDK for %s until the documented command is run",
    async (cloud, credentials, withSdk) => {
      const before = await signIn(cloud, credentials);
      const [command, specifier] = /npm install --global "(\S+)"/.exec(before) ?? [];
      expect(command, before).toBeDefined();
      expect(readFileSync(packagePath("docs/sources.md"), "utf8")).toContain(command);
      install(specifier);
      expect(await signIn(cloud, credentials)).toContain(withSdk);
    },
    INSTALL_TIMEOUT_MS,
  );
});
