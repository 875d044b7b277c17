import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { afterEach, describe, expect, test, vi } from "vitest";
import type { SourceSettings } from "../../src/config/source-options.ts";
import { openSource } from "../../src/prometheus/source.ts";
import { answerOne, FAULTS, makeCertificates, reply, startLocalServer, writeTempFile } from "./servers.ts";

const ask = async (prometheusUrl: string, more: Partial<SourceSettings> = {}) =>
  openSource({ prometheusUrl, prometheusRetryFor: 0, ...more }).prometheus.query("up", 0);
const basic = (pair: string) => `Basic ${Buffer.from(pair).toString("base64")}`;
const { caFile, caKeyFile, certFile, keyFile, tls } = makeCertificates();

describe("credentials", () => {
  test("come from the URL, the options or files", async () => {
    const { url, calls } = await startLocalServer(answerOne);
    await ask(url.replace("//", "//me:p%40ss%C3%A9@"));
    await ask(url, { prometheusUser: "me", prometheusPasswordFile: writeTempFile("\uFEFFpass word\r\n") });
    await ask(url, { prometheusToken: "Bearer abc" });
    await ask(url, { prometheusHeaderFile: [{ name: "authorization", value: writeTempFile("Key abc\n") }] });
    const sent = calls.map(({ headers }) => headers.authorization);
    expect(sent).toEqual([basic("me:p@ssé"), basic("me:pass word"), "Bearer abc", "Key abc"]);
  });

  test("are read again when their file rotates", async () => {
    const { url, calls } = await startLocalServer(answerOne);
    const file = writeTempFile("first\n");
    const { prometheus } = openSource({ prometheusUrl: url, prometheusTokenFile: file });
    await prometheus.query("up", 0);
    writeFileSync(file, "second\n");
    await prometheus.query("up", 0);
    expect(calls.map(({ headers }) => headers.authorization)).toEqual(["Bearer first", "Bearer second"]);
  });

  test("in a file that cannot serve are refused before any request", async () => {
    const { url, calls } = await startLocalServer(answerOne);
    await expect(ask(url, { prometheusTokenFile: `${caFile}.absent` })).rejects.toThrow("Cannot read the token file");
    for (const token of ["hunter2", "/hunter2", "hun/ter2"]) {
      await expect(ask(url, { prometheusTokenFile: token })).rejects.toThrow("Cannot read the token file (ENOENT).");
    }
    await expect(ask(url, { prometheusTokenFile: writeTempFile("\n") })).rejects.toThrow("is empty");
    await expect(ask(url, { prometheusTokenFile: writeTempFile("a\nb") })).rejects.toThrow("one line of ASCII");
    expect(calls).toEqual([]);
  });

  test("are masked where a server echoes them", async () => {
    const { url } = await startLocalServer((call, response) => FAULTS["401"](response, "", call));
    const header = { name: "x-api-key", value: 'k3y"k3y' };
    const error = await ask(url.replace("//", "//me:s3cret@"), { prometheusHeader: [header] }).catch((error) => error);
    expect(error.message).toContain('"authorization":"Basic ***"');
    expect(error.message).not.toMatch(/s3cret|k3y/);
  });
});

describe("a redirect", () => {
  const secrets = { prometheusToken: "t0ken", prometheusHeader: [{ name: "x-api-key", value: "k3y" }] };

  test("on the same host keeps the query and the credentials", async () => {
    const { url, calls } = await startLocalServer((call, response) =>
      call.index === 0 ? reply(response, 301, "", { location: "/new/api/v1/query" }) : answerOne(call, response),
    );
    await ask(url, secrets);
    expect(calls[1]).toMatchObject({
      method: "POST",
      body: calls[0]?.body,
      headers: { authorization: "Bearer t0ken" },
    });
  });

  test("to another host takes no credentials along", async () => {
    const other = await startLocalServer(answerOne, { ...tls, requestCert: true, rejectUnauthorized: false });
    const shown: object[] = [];
    other.server.on("secureConnection", (socket) => shown.push(socket.getPeerCertificate()));
    const { url } = await startLocalServer((_, response) => reply(response, 307, "", { location: other.url }));
    await ask(url, { ...secrets, prometheusCaFile: caFile, prometheusCertFile: certFile, prometheusKeyFile: keyFile });
    expect(JSON.stringify(other.calls)).not.toMatch(/t0ken|k3y/);
    expect(shown).toEqual([{}]);
  });

  test("to a sign-in page, or in a circle, is named", async () => {
    const login = await startLocalServer((_, response) => FAULTS["login page"](response, "", _));
    const { url } = await startLocalServer((_, response) =>
      reply(response, 302, "", { location: `${login.url}/in?state=x` }),
    );
    await expect(ask(url)).rejects.toThrow(
      `(redirected to ${login.url}/in, which is sent no credentials) answered with an HTML page`,
    );
    const circle = await startLocalServer((_, response) => reply(response, 302, "", { location: "/" }));
    await expect(ask(circle.url)).rejects.toThrow("keeps redirecting");
  });
});

describe("TLS", () => {
  test("trusts a private CA only when told to", async () => {
    const { url } = await startLocalServer(answerOne, tls);
    await expect(ask(url)).rejects.toThrow("Set --prometheus-ca-file");
    const savedOnWindows = writeTempFile(`\uFEFF${readFileSync(caFile, "utf8").replaceAll("\n", "\r\n")}`);
    expect(await ask(url, { prometheusCaFile: savedOnWindows })).toHaveLength(1);
    expect(await ask(url, { prometheusInsecure: true })).toHaveLength(1);
  });

  test("shows a client certificate, from two files or one", async () => {
    const { url } = await startLocalServer(answerOne, { ...tls, requestCert: true });
    await expect(ask(url, { prometheusCaFile: caFile })).rejects.toThrow("--prometheus-cert-file");
    expect(
      await ask(url, { prometheusCaFile: caFile, prometheusCertFile: certFile, prometheusKeyFile: keyFile }),
    ).toHaveLength(1);
    expect(
      await ask(url, { prometheusCaFile: caFile, prometheusCertFile: writeTempFile(`${tls.cert}${tls.key}`) }),
    ).toHaveLength(1);
  });

  test("says which file or scheme is wrong", async () => {
    const { url } = await startLocalServer(answerOne);
    await expect(ask(url, { prometheusCaFile: keyFile })).rejects.toThrow("holds no certificate");
    await expect(ask(url, { prometheusCertFile: certFile, prometheusKeyFile: caKeyFile })).rejects.toThrow(
      "--prometheus-key-file",
    );
    await expect(ask(url.replace("http", "https"))).rejects.toThrow("Try http://");
  });
});

describe("proxy variables", () => {
  afterEach(() => void vi.unstubAllEnvs());

  function useProxy(url: string) {
    for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: "" })) {
      for (const spelling of [name, name.toUpperCase(), `npm_config_${name}`]) vi.stubEnv(spelling, value);
    }
  }

  test("apply to a remote host, which is asked for gzip, and not to this machine", async () => {
    const [proxy, local] = [await startLocalServer(answerOne), await startLocalServer(answerOne)];
    useProxy(proxy.url);
    await ask("http://prometheus.invalid");
    await ask(local.url);
    expect(proxy.calls).toMatchObject([
      { url: "http://prometheus.invalid/api/v1/query", headers: { "accept-encoding": "gzip" } },
    ]);
    expect(local.calls).toHaveLength(1);
  });

  test("tunnel TLS, with the private CA and the client certificate", async () => {
    const target = await startLocalServer(answerOne, { ...tls, requestCert: true });
    const proxy = await startLocalServer(answerOne);
    proxy.server.on("connect", (_, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const onward = connect(Number(new URL(target.url).port), "127.0.0.1");
      for (const end of [socket, onward]) end.on("error", () => {});
      socket.pipe(onward).pipe(socket);
    });
    useProxy(proxy.url);
    const files = { prometheusCaFile: caFile, prometheusCertFile: certFile, prometheusKeyFile: keyFile };
    await ask("https://prometheus.invalid", { ...files, prometheusToken: "t0ken" });
    expect(target.calls).toMatchObject([{ headers: { authorization: "Bearer t0ken" } }]);
    expect(proxy.calls).toEqual([]);
  });
});
