import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { makeCertificates } from "../prometheus/servers.ts";
import { tempDir } from "../support/cleanup.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";
import { freshStoreArgs } from "../support/stores.ts";
import { startMailServer, startWebhookReceiver } from "./receivers.ts";

let command: string[];
beforeAll(async () => {
  const workloads = ["payments", "discovery"].map((team) => ({
    ...{ namespace: "shop", name: `${team}-api`, labels: { team } },
    containers: [app()],
  }));
  const prometheus = await startPrometheus({ workloads, install: { scrape: 120 } });
  command = ["report", ...prometheus.args, ...(await freshStoreArgs())];
});

it("prints one team's report", async () => {
  const { code, stdout } = await runCli([...command, "--team", "payments"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^# Rightsizing report for payments\n/);
  expect(stdout).toContain("CPU request 3 → 225m");
  expect(stdout).not.toContain("discovery");
});

it.each([
  [["--team", "paymnts"], "The teams are discovery, payments."],
  [["--send"], "No route takes the report for the whole fleet."],
])("explains what is wrong with %j", async (args, message) => {
  expect(await runCli([...command, ...args])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

it("sends now, and fails if any destination does", async () => {
  const receiver = await startWebhookReceiver(({ path }) => (path === "/T0KEN" ? [404, "no_service"] : undefined));
  const folder = tempDir();
  writeFileSync(join(folder, "url"), `${receiver.url}/T0KEN\n`);
  const routes = [
    { name: "old", slack: { file: "url" } },
    { name: "new", slack: { env: "SLACK_URL" } },
  ];
  writeFileSync(join(folder, "config.yaml"), JSON.stringify({ reports: { routes } }));
  const args = [...command, "--send", "--config", join(folder, "config.yaml")];
  const { code, stderr } = await runCli(args, { env: { SLACK_URL: receiver.url } });
  expect(stderr).toBe("Not sent by slack to old: the server answered 404 (no_service).\nSent by slack to new.\n");
  expect([code, receiver.accepted.length]).toEqual([1, 1]);
});

it.each(["starttls", "tls"])("signs in and sends mail over %s, trusting a private CA", async (security) => {
  const { caFile, tls } = makeCertificates();
  const signIns: unknown[] = [];
  const server = await startMailServer(undefined, {
    ...tls,
    secure: security === "tls",
    disabledCommands: [],
    authOptional: false,
    onAuth({ username, password }, { secure }, done) {
      signIns.push({ username, password, secure });
      done(null, { user: username });
    },
  });
  const smtp = { ...server.smtp, security, user: "kim", password: "s3cret" };
  const config = join(tempDir(), "config.yaml");
  writeFileSync(config, JSON.stringify({ reports: { smtp, routes: [{ name: "all", mail: ["all@example.com"] }] } }));
  const { stderr } = await runCli([...command, "--send", "--config", config], { env: { NODE_EXTRA_CA_CERTS: caFile } });
  expect(stderr).toBe("Sent by mail to all@example.com.\n");
  expect(signIns).toEqual([{ username: "kim", password: "s3cret", secure: true }]);
  expect(server.mails).toMatchObject([{ subject: expect.stringContaining("the whole fleet") }]);
});
