import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/lib/package-root.ts";

function resolved(env = {}) {
  const args = ["--env-file=.env.example", "--profile=*", "config", "--format=json"];
  const options = { cwd: packagePath("."), env: { PATH: process.env.PATH, ...env } };
  return JSON.parse(execFileSync("docker-compose", args, options).toString()).services;
}

test("no secret has a default, and every port is on loopback", () => {
  const services = resolved();
  const secrets = Object.values(services)
    .flatMap(({ environment = {} }) => Object.entries(environment))
    .filter(([name]) => /PASSWORD|TOKEN/.test(name));
  expect(new Set(secrets.map(([, value]) => value))).toEqual(new Set([""]));
  const hosts = Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip));
  expect(hosts).toEqual(["127.0.0.1", "127.0.0.1", "127.0.0.1"]);
});

test("a password with any characters reaches both sides whole, and Grafana never gets its stock one", () => {
  const password = "a/b@c#d$e";
  const { rightsizer, postgres, grafana } = resolved({ POSTGRES_PASSWORD: password, RIGHTSIZER_API_TOKEN: "token" });
  // `config` prints a dollar sign escaped.
  expect(rightsizer.environment.PGPASSWORD).toBe("a/b@c#d$$e");
  expect(postgres.environment.POSTGRES_PASSWORD).toBe("a/b@c#d$$e");
  expect(grafana.environment.GF_SECURITY_ADMIN_PASSWORD).toBe("token");
});

test("every mounted file and build stage exists", () => {
  const services = resolved();
  const mounts = Object.values(services).flatMap(({ volumes = [] }) => volumes.filter(({ type }) => type === "bind"));
  expect(mounts.map(({ source }) => existsSync(source))).toEqual([true, true, true, true]);
  expect(readFileSync(packagePath("Dockerfile"), "utf8")).toContain(` AS ${services.demo.build.target}\n`);
});
