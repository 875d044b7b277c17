import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { cleanUpLater, tempDir } from "../support/cleanup.ts";

export interface Call {
  method: string;
  url: string;
  path: string;
  headers: IncomingMessage["headers"];
  body: string;
  /** From the URL and the body. */
  parameters: URLSearchParams;
  /** Counts from 0. */
  index: number;
}

export interface LocalServer {
  url: string;
  calls: Call[];
  server: Server;
}

export type Handler = (call: Call, response: ServerResponse) => unknown;

export async function startLocalServer(handle: Handler, tls?: ServerOptions): Promise<LocalServer> {
  const calls: Call[] = [];
  const listener = async (request: IncomingMessage, response: ServerResponse) => {
    const { method = "", url = "", headers } = request;
    const body = await text(request);
    const { pathname: path, search } = new URL(url, "http://127.0.0.1");
    const call = {
      method,
      url,
      path,
      headers,
      body,
      parameters: new URLSearchParams(`${search}&${body}`),
      index: calls.length,
    };
    calls.push(call);
    await handle(call, response);
  };
  const safely = (request: IncomingMessage, response: ServerResponse) =>
    listener(request, response).catch(() => response.destroy());
  const server = tls ? createTlsServer(tls, safely) : createServer(safely);
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUpLater(() => {
    server.close().closeAllConnections();
  });
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`, calls, server };
}

export function reply(response: ServerResponse, status: number, body: object | string, headers = {}): void {
  const type = typeof body === "object" ? "application/json" : body.startsWith("<") ? "text/html" : "text/plain";
  response.writeHead(status, { "content-type": type, ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

export const ONE = { status: "success", data: { resultType: "vector", result: [{ metric: {}, value: [0, "1"] }] } };
export const answerOne: Handler = (_, response) => reply(response, 200, ONE);

/** Spoils a reply, given the real server's. */
export type Spoiler = (response: ServerResponse, real: string, call: Call) => void;

/** Passes requests on, except those for which `choose` gives a spoiler. */
export function startFaultyProxy(
  target: string,
  choose: (call: Call) => Spoiler | false | undefined,
): Promise<LocalServer> {
  return startLocalServer(async (call, response) => {
    const spoil = choose(call);
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const real = await fetch(`${target}${call.url}`, { method: call.method, headers, body: call.body || null });
    const body = await real.text();
    if (spoil) spoil(response, body, call);
    else response.writeHead(real.status, { "content-type": "application/json" }).end(body);
  });
}

export const failWith =
  (status: number, body: object | string, headers = {}): Spoiler =>
  (response) =>
    reply(response, status, body, headers);

/** Drops half of the series, as a store that is down would. */
const partial =
  (mark: object): Spoiler =>
  (response, real) => {
    const { data } = JSON.parse(real);
    const half = (rows: unknown[]) => rows.slice(0, rows.length / 2);
    const rest = Array.isArray(data) ? half(data) : { ...data, result: half(data.result) };
    reply(response, 200, { status: "success", data: rest, ...mark });
  };

export const FAULTS = {
  "503": failWith(503, "no healthy upstream"),
  "429": failWith(429, "too many outstanding requests", { "retry-after": "1" }),
  reset: (response) => void response.socket?.resetAndDestroy(),
  "cut-off body": (response, real) => {
    response
      .writeHead(200, { "content-length": real.length })
      .write(real.slice(0, real.length / 2), () => response.destroy());
  },
  "cut-off body that ends cleanly": (response, real) => void response.end(real.slice(0, real.length / 2)),
  "trickling body": (response) => {
    const drip = setInterval(() => response.write(" "), 50);
    response.on("close", () => clearInterval(drip));
  },
  hang: () => {},
  "login page": failWith(200, "<!DOCTYPE html><html><body>Sign in</body></html>"),
  "401": (response, _, { headers }) => reply(response, 401, `not accepted: ${JSON.stringify(headers)}`),
  "Thanos warning": partial({ warnings: ["receive series from Addr: 10.0.0.7:10901: connection refused"] }),
  isPartial: partial({ isPartial: true }),
} satisfies Record<string, Spoiler>;

export function writeTempFile(content: string): string {
  const file = join(tempDir(), "file");
  writeFileSync(file, content);
  return file;
}

/** A private CA, and a certificate from it that serves 127.0.0.1 and prometheus.invalid, and signs a client in. */
export function makeCertificates() {
  const folder = tempDir();
  const request = (name: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-out", `${name}.pem`, "-subj", `/CN=${name}`, "-days", "2", ...more];
    execFileSync("openssl", args, { cwd: folder, stdio: "pipe" });
    return [join(folder, `${name}.pem`), join(folder, `${name}.key`)] as const;
  };
  const [caFile, caKeyFile] = request("ca");
  const names = "subjectAltName=IP:127.0.0.1,DNS:prometheus.invalid";
  const [certFile, keyFile] = request("leaf", "-CA", caFile, "-CAkey", caKeyFile, "-addext", names);
  const tls = { ca: readFileSync(caFile), cert: readFileSync(certFile), key: readFileSync(keyFile) };
  return { caFile, caKeyFile, certFile, keyFile, tls };
}

/** A cloud's SDK gets only these credentials, and the process can reach nothing but loopback. */
export function cloudEnv(credentials: Record<string, string>) {
  const inherited = Object.keys(process.env).filter((name) => /^(AWS|GOOGLE|GCE|CLOUDSDK|AZURE)_|_proxy$/i.test(name));
  return {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    NODE_OPTIONS: `--import ${new URL("loopback-only.mjs", import.meta.url)}`,
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
    ...credentials,
  };
}

/** Gives Azure's library the token `azure-token`, in a process that has `credentials` among its variables. */
export async function startAzureIssuer() {
  const { caFile, tls } = makeCertificates();
  const issuer = await startLocalServer(({ method, headers }, response) => {
    const base = `https://${headers.host}/adfs`;
    const endpoints = {
      issuer: base,
      authorization_endpoint: `${base}/authorize`,
      token_endpoint: `${base}/token`,
      jwks_uri: `${base}/keys`,
    };
    const token = { access_token: "azure-token", token_type: "Bearer", expires_in: 3600 };
    reply(response, 200, method === "GET" ? endpoints : token);
  }, tls);
  const credentials = {
    AZURE_AUTHORITY_HOST: issuer.url,
    // With this tenant, the library does not ask Microsoft whether the authority is known.
    AZURE_TENANT_ID: "adfs",
    AZURE_CLIENT_ID: "client",
    AZURE_CLIENT_SECRET: "s3cret",
    NODE_EXTRA_CA_CERTS: caFile,
  };
  return { issuer, credentials };
}
