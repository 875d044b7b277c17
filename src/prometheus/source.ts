import type { Config } from "../config/config.ts";
import { ExplainedError } from "../errors.ts";
import { cloudOf, parseAddress } from "./address.ts";
import { type ClientHooks, PrometheusClient } from "./client.ts";
import { chooseSignIn } from "./credentials.ts";
import { type SourceSettings, sourceOptions } from "./options.ts";
import type { Prometheus } from "./types.ts";

export type { RequestRecord } from "./transport.ts";

export interface Source {
  name: string | undefined;
  clusterLabel: string;
  ownersFrom: "auto" | "query";
  prometheus: Prometheus;
  /** What the server says of itself, if it does. */
  status: PrometheusClient["status"];
}

/** Fills in the defaults, and leaves out whatever is not a source's option. */
export function sourceSettings(given: Partial<SourceSettings>): SourceSettings {
  const entries = Object.entries(sourceOptions).map(([key, option]) => {
    const fallback = "default" in option ? option.type.parse(option.default) : "multiple" in option ? [] : undefined;
    return [key, given[key as keyof SourceSettings] ?? fallback];
  });
  return Object.fromEntries(entries);
}

export function resolveSources(options: SourceSettings, _config: Config): SourceSettings[] {
  if (options.prometheusUrl === undefined) {
    throw new ExplainedError("No Prometheus is set. Give --prometheus-url, or list `sources` in the config file.");
  }
  chooseSignIn(options, parseAddress(options.prometheusUrl));
  return [sourceSettings(options)];
}

/** Makes no request. Open a source for each run: certificates are read here, and what it learns of sizes lasts. */
export function openSource(given: Partial<SourceSettings>, hooks: ClientHooks = {}): Source {
  const settings = sourceSettings(given);
  const address = parseAddress(settings.prometheusUrl ?? "");
  const client = new PrometheusClient(settings, address, hooks);
  // Azure clips its series API to twelve hours, and does not say so.
  const isAzure = settings.prometheusCloud === "azure" || cloudOf(new URL(address.base)) === "azure";
  return {
    name: settings.sourceName,
    clusterLabel: settings.clusterLabel,
    ownersFrom: isAzure ? "query" : settings.ownersFrom,
    prometheus: client,
    status: (name) => client.status(name),
  };
}
