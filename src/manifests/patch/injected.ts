import {
  FIELD_KEYS,
  FIELDS_IN_YAML_ORDER,
  isCpu,
  isLimit,
  quantityText,
  type ResourceField,
} from "../../model/resources.ts";
import type { WorkloadPatch } from "../../model/schemas/patch.ts";
import type { LoadedRecommendation } from "../advice/workloads.ts";
import { resourcesBlock, toYaml } from "./resources.ts";

const dashed = (field: ResourceField): string => `${FIELD_KEYS[field][1]}-${isLimit(field) ? "limit" : "request"}`;

/** The pod annotation from which an injector takes each field, by the container that it adds. */
const ANNOTATIONS = new Map<string, (field: ResourceField) => string>([
  [
    "istio-proxy",
    (field) => `sidecar.istio.io/proxy${isCpu(field) ? "CPU" : "Memory"}${isLimit(field) ? "Limit" : ""}`,
  ],
  ["linkerd-proxy", (field) => `config.linkerd.io/proxy-${dashed(field)}`],
  ["consul-dataplane", (field) => `consul.hashicorp.com/sidecar-proxy-${dashed(field)}`],
  ["daprd", (field) => `dapr.io/sidecar-${dashed(field)}`],
  ["vault-agent", (field) => `vault.hashicorp.com/agent-${FIELD_KEYS[field][0]}-${isCpu(field) ? "cpu" : "mem"}`],
]);

/** All fields are given, changed or not: once one annotation is set, Istio drops its defaults for the others. */
export function injectedAdvice(item: LoadedRecommendation): WorkloadPatch["injected"][number] {
  const { container, recommended } = item;
  const annotationOf = ANNOTATIONS.get(container);
  if (!annotationOf || !recommended) return { container, annotations: null, yaml: resourcesBlock(item) };
  const set = FIELDS_IN_YAML_ORDER.filter((field) => recommended[field] !== null);
  const annotations = Object.fromEntries(
    set.map((field) => [annotationOf(field), quantityText(field, recommended[field])]),
  );
  return { container, annotations, yaml: toYaml({ annotations }) };
}
