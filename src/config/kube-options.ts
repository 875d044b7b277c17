import type { OptionTable, OptionValues } from "./option.ts";
import { text, valueType } from "./value-types.ts";

/** What a bare `--kube-context` stands for, so that a variable and the config file can say it too. */
export const CURRENT_CONTEXT = ".";

export interface ServiceReference {
  namespace: string;
  name: string;
  /** A number or a name, as in the Service. */
  port?: string | undefined;
  path?: string | undefined;
}

const NAME = "[a-z0-9][-a-z0-9]{0,62}";
const SERVICE = new RegExp(`^(${NAME})/(${NAME})(?::(${NAME}))?(/[\\w.:~/-]*)?$`);

const service = valueType(
  "service",
  "NAMESPACE/NAME[:PORT][/PATH], such as monitoring/prometheus-operated",
  (value): ServiceReference | undefined => {
    const [, namespace, name, port, path] = SERVICE.exec(value) ?? [];
    return namespace && name ? { namespace, name, port, path: path?.replace(/\/+$/, "") } : undefined;
  },
);

/** In place of a URL. */
export const kubeOptions = {
  kubeContext: {
    type: text("name"),
    bare: CURRENT_CONTEXT,
    help: "Find Prometheus through kubectl and forward a port to it; with no name, or `.`, in the current context",
  },
  kubeService: { type: service, help: "The Service to forward to, as NAMESPACE/NAME[:PORT][/PATH]" },
} as const satisfies OptionTable;

export type KubeOptions = OptionValues<typeof kubeOptions>;
