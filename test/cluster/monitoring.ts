// Monitoring installs, with the selectors, ports and flags that their charts and operators give them.
import type { ApiServer } from "./api-server.ts";

type Labels = Record<string, string>;

const NAME = "app.kubernetes.io/name";
const COMPONENT = "app.kubernetes.io/component";
const INSTANCE = "app.kubernetes.io/instance";

/** `ports` has the target of each of the Service's ports. */
export function service(name: string, selector: Labels, ports: Record<number, number | string>, headless = false) {
  const listed = Object.entries(ports).map(([port, targetPort]) => ({ name: `p${port}`, port: +port, targetPort }));
  const spec = { selector, ports: listed, ...(headless && { clusterIP: "None" }) };
  return { apiVersion: "v1", kind: "Service", metadata: { name }, spec };
}

export function container(image: string, ports: Record<string, number>, ...args: string[]) {
  const named = Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort }));
  return { name: `of-${image}`, image: `example.test/${image}:1`, ports: named, args };
}

/** Its owner is its name without the last part. */
export function pod(name: string, labels: Labels, containers: object[], ready = true) {
  const owner = { apiVersion: "apps/v1", kind: "StatefulSet", name: name.replace(/-\w+$/, ""), uid: "1" };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, labels, ownerReferences: [{ ...owner, controller: true }] },
    spec: { containers },
    status: { phase: "Running", conditions: [{ type: "Ready", status: ready ? "True" : "False" }] },
  };
}

export type Install = (ReturnType<typeof service> | ReturnType<typeof pod>)[];

function single(name: string, labels: Labels, servicePort: number, server: ReturnType<typeof container>): Install {
  return [service(name, labels, { [servicePort]: "http" }), pod(`${name}-0`, labels, [server])];
}

const other = (name: string, labels: Labels): Install => single(name, labels, 9090, container("other", { http: 9090 }));

/** A server of the Prometheus Operator, with its Thanos sidecar. */
export function operated(name: string, args: string[] = [], ready = [true, true]): Install {
  const labels = { [NAME]: "prometheus", "operator.prometheus.io/name": name };
  const containers = [
    container("config-reloader", { "reloader-web": 8080 }, "--web.listen-address=:8080"),
    container("prometheus", { "http-web": 9090 }, ...args),
    container("thanos", { http: 10902, grpc: 10901 }, "sidecar", "--http-address=:10902"),
  ];
  return [
    service(`${name}-prometheus`, labels, { 8080: "reloader-web", 9090: 9090 }),
    service(`${name}-0`, { ...labels, replica: "0" }, { 9090: 9090 }),
    service(`${name}-thanos-discovery`, labels, { 10901: "grpc", 10902: "http" }, true),
    ...ready.map((isReady, i) => pod(`prometheus-${name}-${i}`, { ...labels, replica: `${i}` }, containers, isReady)),
  ];
}

/** The operator makes one for all the servers of a namespace. */
export const PROMETHEUS_OPERATED = service("prometheus-operated", { [NAME]: "prometheus" }, { 9090: "http-web" }, true);

export const NO_SERVERS: Install = [
  ...other("stack-prometheus-operator", { app: "kube-prometheus-stack-operator" }),
  ...other("stack-prometheus-alertmanager", { [NAME]: "alertmanager" }),
  ...other("prometheus-node-exporter", { [NAME]: "prometheus-node-exporter" }),
  ...other("prometheus-adapter", { [NAME]: "prometheus-adapter" }),
  ...other("prometheus-pushgateway", { app: "prometheus", component: "pushgateway" }),
  ...other("thanos-store", { [NAME]: "thanos", [COMPONENT]: "storegateway" }),
  ...other("thanos-rule", { [NAME]: "thanos-rule" }),
  ...other("vm-vminsert", { [NAME]: "victoria-metrics-cluster", app: "vminsert" }),
  ...other("vmagent-vm", { [NAME]: "vmagent" }),
];

export const communityChart = (...args: string[]): Install =>
  single(
    "prometheus-server",
    { [NAME]: "prometheus", [COMPONENT]: "server", [INSTANCE]: "community" },
    80,
    container("prometheus", { http: 9090 }, ...args),
  );

export const thanosQuery = (...args: string[]): Install =>
  single(
    "thanos-query",
    { [NAME]: "thanos-query", [COMPONENT]: "query-layer" },
    9090,
    container("thanos", { http: 9090 }, "query", "--http-address=0.0.0.0:9090", ...args),
  );

export const THANOS_FRONTEND = single(
  "thanos-query-frontend",
  { [NAME]: "thanos", [COMPONENT]: "query-frontend" },
  9090,
  container("thanos", { http: 10902 }, "query-frontend"),
);

export const VMSINGLE = single(
  "vmsingle-vm",
  { [NAME]: "vmsingle", [COMPONENT]: "monitoring" },
  8429,
  container("victoria-metrics", { http: 8429 }, "-httpListenAddr=:8429", "-http.pathPrefix", "/vm/"),
);

export const VMSELECT = single(
  "vm-vmselect",
  { [NAME]: "victoria-metrics-cluster", app: "vmselect" },
  8481,
  container("vmselect", { http: 8481 }, "--httpListenAddr=:8481"),
);

export const MIMIR_GATEWAY = single("mimir-gateway", { [NAME]: "mimir" }, 80, container("nginx", { http: 8080 }));

/** Replaces what the namespace `monitoring` holds. With no kubelet, the pods' status is set by hand. */
export function install(server: ApiServer, objects: Install): void {
  const kubectl = (args: string[], items: object[] = []) =>
    server.kubectl([...args, "-n", "monitoring"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "monitoring" } };
  kubectl(["delete", "services,pods", "--all", "--wait=false"]);
  kubectl(["apply", "--server-side", "-f", "-"], [namespace, ...objects]);
  const pods = objects.filter(({ kind }) => kind === "Pod");
  if (pods.length > 0)
    kubectl(["apply", "--server-side", "--force-conflicts", "--subresource=status", "-f", "-"], pods);
}
