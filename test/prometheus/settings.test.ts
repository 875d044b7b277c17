import { describe, expect, test } from "vitest";
import { defaultConfig, sectionsSchema } from "../../src/config/config.ts";
import { resolveOptions } from "../../src/config/option.ts";
import { sourceOptions } from "../../src/config/source-options.ts";
import { cloudOf, isNear, parseAddress } from "../../src/prometheus/address.ts";
import { openSource, resolveSources } from "../../src/prometheus/source.ts";

describe("a URL", () => {
  test.each([
    ["http://prom:9090/", "http://prom:9090"],
    ["HTTP://Prom:9090/api/v1/query?query=up%20@%20end()&time=5", "http://prom:9090"],
    ["https://mimir/prometheus/api/v1/query_range", "https://mimir/prometheus"],
    ["http://prom/graph?g0.expr=up&g0.tab=1", "http://prom"],
    ["http://prom/prefix/query?g0.expr=up", "http://prom/prefix"],
    ["http://vm:8481/select/0/prometheus/vmui/#/?g0.expr=up", "http://vm:8481/select/0/prometheus"],
    ["https://aps/workspaces/ws-1/api/v1/remote_write", "https://aps/workspaces/ws-1"],
    ["https://gateway/api/v1/tenants/a/api/v1", "https://gateway/api/v1/tenants/a"],
  ])("%s is %s", (url, base) => {
    expect(parseAddress(url)).toMatchObject({ base, parameters: [] });
  });

  test("keeps its credentials and parameters apart from what is printed", () => {
    expect(parseAddress("https://me%40x:p%2Fa@s%s@prom/?namespace=shop")).toEqual({
      base: "https://prom",
      user: "me@x",
      password: "p/a@s%s",
      parameters: [["namespace", "shop"]],
    });
  });

  test.each([
    "prom:9090",
    "me:s3cret@prom",
    "ftp://me:s3cret@prom",
    "http://me:s3cret/x@prom",
    "http://me:1/s3cret@prom",
    "http://me:1#s3cret@prom",
    "http://me:1?s3cret@prom",
    "http://me:1?s3cret@prom/graph",
  ])("%s is refused without being quoted", (url) => {
    expect(() => parseAddress(url)).toThrow(/^The Prometheus URL(?!.*s3cret)/);
  });

  test.each([
    ["https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1", "aws"],
    ["https://monitoring.googleapis.com/v1/projects/p/location/global/prometheus", "google"],
    ["https://w-1.westeurope.prometheus.monitor.azure.com", "azure"],
    ["https://monitoring.googleapis.com.example.org", undefined],
    ["https://aps-workspaces.s3.amazonaws.com", undefined],
    ["http://monitoring.googleapis.com", undefined],
  ])("%s is sent the credentials of %s", (url, cloud) => {
    expect(cloudOf(new URL(url))).toBe(cloud);
  });

  test("is near on this machine or in this cluster", () => {
    const near = ["127.0.0.1", "[::1]", "prometheus", "prometheus.monitoring.svc", "p.m.svc.cluster.local"];
    const hosts = [...near, "prometheus.example.org", "10.1.2.3"];
    expect(hosts.filter((host) => isNear(new URL(`http://${host}`)))).toEqual(near);
  });

  test("on Azure never trusts the series API", () => {
    expect(openSource({ prometheusUrl: "https://w.eastus.prometheus.monitor.azure.com" }).ownersFrom).toBe("query");
  });
});

describe("resolveSources", () => {
  const sources = [
    { name: "east", url: "http://east", token: "e", concurrency: 8 },
    { name: "west", url: "http://west", header: "X-Scope-OrgID: a|b" },
  ];
  const resolve = (flags: Record<string, string[]>, config = sectionsSchema.parse({ sources })) =>
    resolveSources(resolveOptions(sourceOptions, { flags }), config);

  test("lets entries inherit tuning, and nothing that signs in", () => {
    expect(resolve({ prometheusConcurrency: ["3"] })).toMatchObject([
      { sourceName: "east", prometheusToken: "e", prometheusConcurrency: 8, prometheusHeader: [] },
      {
        prometheusToken: undefined,
        prometheusConcurrency: 3,
        prometheusHeader: [{ name: "x-scope-orgid", value: "a|b" }],
      },
    ]);
    expect(() => resolve({ prometheusToken: ["t"] })).toThrow("give each entry its own `token`");
  });

  test("picks an entry by name, or takes a URL in place of the list", () => {
    expect(resolve({ sourceName: ["west"] })).toMatchObject([{ prometheusUrl: "http://west" }]);
    expect(() => resolve({ sourceName: ["north"] })).toThrow("The config file has: east, west.");
    expect(resolve({ prometheusUrl: ["http://other"] })).toMatchObject([{ prometheusToken: undefined }]);
    expect(() => resolve({}, defaultConfig())).toThrow("No Prometheus is set");
  });

  test("needs a distinct name for each of several", () => {
    expect(() => sectionsSchema.parse({ sources: [sources[0], sources[0]] })).toThrow("another source is named east");
    expect(() => sectionsSchema.parse({ sources: [sources[0], { url: "http://b" }] })).toThrow("needs a `name`");
  });

  test("refuses two ways to sign in", () => {
    expect(() => resolve({ prometheusUrl: ["http://a:b@prom"], prometheusToken: ["t"] })).toThrow(
      "basic auth and a token",
    );
    expect(() => resolve({ prometheusUrl: ["http://prom"], prometheusPassword: ["p"] })).toThrow("no user");
  });
});
