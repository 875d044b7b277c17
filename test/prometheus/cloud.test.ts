import { createHash, createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { type Call, cloudEnv, reply, startAzureIssuer, startLocalServer, writeTempFile } from "./servers.ts";

const EMPTY = { status: "success", data: { resultType: "vector", result: [] } };

async function doctor(cloud: string, credentials: Record<string, string>, ...args: string[]) {
  const server = await startLocalServer((_, response) => reply(response, 200, EMPTY));
  const env = cloudEnv(credentials);
  const url = `${server.url}/workspaces/ws-1?tenant=a%20b`;
  const { stdout, stderr } = await runCli(["doctor", "--prometheus-url", url, "--prometheus-cloud", cloud, ...args], {
    env,
  });
  expect(stderr).not.toContain("Refused to connect");
  return { calls: server.calls, output: `${stdout}${stderr}`.replace(/\s+/g, " ") };
}

/** Signature Version 4, worked out from what arrived. */
function signatureOf({ method, url, headers, body }: Call, secret: string) {
  const [, scope = "", names = ""] =
    /Credential=\w+\/(\S+), SignedHeaders=(\S+),/.exec(headers.authorization ?? "") ?? [];
  const hash = (text: string) => createHash("sha256").update(text).digest("hex");
  const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  const [path, query = ""] = url.split("?");
  const lines = names.split(";").map((name) => `${name}:${headers[name]}`);
  const request = [method, path, query.split("&").sort().join("&"), ...lines, "", names, hash(body)].join("\n");
  const key = scope.split("/").reduce<string | Buffer>(hmac, `AWS4${secret}`);
  return hmac(key, ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(request)].join("\n")).toString("hex");
}

test("AWS: signs each request, body included", async () => {
  const keys = { AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: "s3cret", AWS_SESSION_TOKEN: "session" };
  const { calls } = await doctor("aws", keys, "--prometheus-aws-region", "eu-west-1");
  expect(new Set(calls.map(({ method }) => method))).toEqual(new Set(["POST", "GET"]));
  for (const call of calls) {
    expect(call.headers["x-amz-security-token"]).toBe("session");
    expect(call.headers.authorization).toMatch(
      new RegExp(`/eu-west-1/aps/aws4_request, .*=${signatureOf(call, "s3cret")}$`),
    );
  }
  expect((await doctor("aws", keys)).output).toContain("Set --prometheus-aws-region");
});

test("Google: trades its credentials for one read-only token", async () => {
  const token = { access_token: "google-token", token_type: "Bearer", expires_in: 3600 };
  const issuer = await startLocalServer((_, response) => reply(response, 200, token));
  const account = {
    type: "external_account",
    audience: "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${issuer.url}/token`,
    credential_source: { file: writeTempFile("subject") },
  };
  const { calls } = await doctor("google", { GOOGLE_APPLICATION_CREDENTIALS: writeTempFile(JSON.stringify(account)) });
  expect(new Set(calls.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer google-token"]));
  expect(issuer.calls.map(({ parameters }) => parameters.get("scope"))).toEqual([
    "https://www.googleapis.com/auth/monitoring.read",
  ]);
});

test("Google: does not quote a key file that is broken", async () => {
  const { calls, output } = await doctor("google", {
    GOOGLE_APPLICATION_CREDENTIALS: writeTempFile('{"private_key": s3cret}'),
  });
  expect(output).toContain("Cannot sign in to Google Cloud");
  expect(output).not.toContain("s3cret");
  expect(calls).toEqual([]);
});

test("Azure: asks for a token for Azure Monitor", async () => {
  const { issuer, credentials } = await startAzureIssuer();
  const { calls } = await doctor("azure", credentials);
  expect(new Set(calls.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer azure-token"]));
  expect(issuer.calls.at(-1)?.parameters.get("scope")).toContain("https://prometheus.monitor.azure.com/.default");
});
