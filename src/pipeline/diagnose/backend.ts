import type { Diagnosis } from "../../model/schemas/diagnosis.ts";
import { type Cloud, cloudOf } from "../../prometheus/address.ts";
import { promql } from "../../prometheus/promql.ts";
import type { Source } from "../../prometheus/source.ts";
import { PrometheusError } from "../../prometheus/types.ts";

const MANAGED: Record<Cloud, string> = {
  aws: "Amazon Managed Service for Prometheus",
  google: "Google Cloud Managed Service for Prometheus",
  azure: "Azure Monitor managed service for Prometheus",
};

export interface Server {
  backend: Diagnosis["backend"];
  /** As the server words it, such as `10d`. */
  retention: string | undefined;
}

/** A server's own words, if they are short and plain. */
function plainText(value: unknown): string | undefined {
  return typeof value === "string" && /^[\w .+-]{1,60}$/.test(value) ? value : undefined;
}

export async function identifyServer(source: Source, at: number): Promise<Server> {
  const cloud = cloudOf(new URL(source.prometheus.address));
  if (cloud) return { backend: { name: MANAGED[cloud], version: null }, retention: undefined };

  const [build, flags, runtime] = await Promise.all([
    source.status("buildinfo"),
    source.status("flags"),
    source.status("runtimeinfo"),
  ]);
  const isPrometheus = flags !== undefined && "storage.tsdb.path" in flags;
  const name =
    plainText(build?.application) ??
    (isPrometheus ? "Prometheus" : flags && "query.replica-label" in flags ? "Thanos" : undefined);
  const retention = isPrometheus ? plainText(runtime?.storageRetention) : undefined;
  if (name) return { backend: { name, version: plainText(build?.version) ?? null }, retention };
  return {
    backend: (await isVictoriaMetrics(source, at)) ? { name: "VictoriaMetrics", version: null } : null,
    retention,
  };
}

async function isVictoriaMetrics({ prometheus }: Source, at: number): Promise<boolean> {
  try {
    return (await prometheus.query(promql("doctor-metricsql"), at)).length > 0;
  } catch (error) {
    if (error instanceof PrometheusError) return false;
    throw error;
  }
}
