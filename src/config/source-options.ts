import { isAbsolute } from "node:path";
import type { OptionTable, OptionValues } from "./option.ts";
import { duration, integer, oneOf, text, toggle, valueType } from "./value-types.ts";

const labelName = valueType("label", "a Prometheus label name", (value) =>
  /^[a-zA-Z_]\w*$/.test(value) ? value : undefined,
);

function readHeader(line: string): { name: string; value: string } | undefined {
  const [, name, value] = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*(\S.*)$/.exec(line) ?? [];
  return name && value ? { name: name.toLowerCase(), value } : undefined;
}

const header = valueType("header", "a name, a colon and a value, such as X-Scope-OrgID: shop", readHeader);

const headerInFile = valueType("header", "a name, a colon and an absolute path, such as X-Key: /etc/key", (line) => {
  const found = readHeader(line);
  return found && isAbsolute(found.value) ? found : undefined;
});

const path = text("path");

/** Which server a source is, and how to sign in to it. One source never inherits these from another. */
export const accessOptions = {
  prometheusUrl: { type: text("url"), secret: true, help: "Prometheus, or any server with its query API" },
  sourceName: {
    type: text("name"),
    help: "Names the source, and its cluster where series have no cluster label; without a URL, picks one of `sources`",
  },
  prometheusUser: { type: text("name"), help: "User for basic auth" },
  prometheusPassword: { type: text("password"), secret: true, help: "Password for basic auth" },
  prometheusPasswordFile: { type: path, help: "File that holds the password; read for each request" },
  prometheusToken: { type: text("token"), secret: true, help: "Bearer token" },
  prometheusTokenFile: { type: path, help: "File that holds the bearer token; read for each request" },
  prometheusHeader: { type: header, multiple: true, secret: true, help: "Extra header, as `Name: value`" },
  prometheusHeaderFile: {
    type: headerInFile,
    multiple: true,
    secret: true,
    help: "Extra header with its value in a file, as `Name: /path`",
  },
  prometheusCloud: {
    type: oneOf("aws", "google", "azure", "none"),
    help: "Sign in with this cloud's usual credentials (default: by the URL's host, if no others are given)",
  },
  prometheusAwsRegion: { type: text("region"), help: "Region to sign for (default: the one in the URL)" },
  prometheusCaFile: { type: path, help: "PEM file of the CAs to trust, in place of the public ones" },
  prometheusCertFile: { type: path, help: "PEM file of a client certificate" },
  prometheusKeyFile: { type: path, help: "PEM file of the client certificate's key" },
  prometheusInsecure: { type: toggle, help: "Do not check the server's certificate" },
} as const satisfies OptionTable;

/** Entries of `sources` inherit these. */
const tuningOptions = {
  clusterLabel: { type: labelName, default: "cluster", help: "The label that tells clusters apart" },
  ownersFrom: { type: oneOf("auto", "query"), default: "auto", help: "`query` never uses the series API for owners" },
  prometheusConcurrency: { type: integer(1, 32), default: "2", help: "Requests to one source at a time" },
  prometheusTimeout: {
    type: duration("1s", "30m"),
    default: "25s",
    help: "Time for one request; five times this if the server proves slow",
  },
  prometheusRetryFor: { type: duration("0s", "30m"), default: "30s", help: "How long a failing request is retried" },
  prometheusGzip: {
    type: oneOf("auto", "always", "never"),
    default: "auto",
    help: "Ask for compressed replies; `auto` does for hosts outside this machine and cluster",
  },
} as const satisfies OptionTable;

export const sourceOptions = { ...accessOptions, ...tuningOptions } as const satisfies OptionTable;

export type SourceSettings = OptionValues<typeof sourceOptions> & {
  /** Stands for a URL that lasts only for one run, in messages and in the store. */
  knownAs?: string | undefined;
};

/** In the list, `prometheusTokenFile` is `tokenFile` and `sourceName` is `name`. */
export function entryKeyOf(optionKey: string): string {
  return optionKey.replace(/^(?:prometheus|source)(.)/, (_, initial: string) => initial.toLowerCase());
}
