import { HOST_ADDRESS, LOAD_IMAGE } from "./guest.ts";

export const SCRAPE_SECONDS = 15;
export const PROMETHEUS_CONFIG_PATH = "etc/live/prometheus.json";

export type Ports = Record<"prometheus" | "kubeletMetrics" | "state" | "stateTelemetry" | "scheduler", number>;

/** Nothing is dropped, and cAdvisor's series get no staleness markers, which is Prometheus's default. */
export function prometheusConfig(ports: Ports) {
  const job = (job_name: string, targets: string[], more = {}, labels = {}) => ({
    ...{ job_name, honor_labels: true, static_configs: [{ targets, labels }] },
    ...more,
  });
  const onHost = (port: number) => `${HOST_ADDRESS}:${port}`;
  const metrics_path = "/metrics/cadvisor";
  return {
    global: { scrape_interval: `${SCRAPE_SECONDS}s`, scrape_timeout: `${SCRAPE_SECONDS}s` },
    scrape_configs: [
      job("kubelet", [`127.0.0.1:${ports.kubeletMetrics}`], { metrics_path }, { metrics_path, node: "localhost" }),
      job("kube-state-metrics", [onHost(ports.state), onHost(ports.stateTelemetry)]),
      job("kube-scheduler", [onHost(ports.scheduler)], {
        ...{ scheme: "https", tls_config: { insecure_skip_verify: true }, metrics_path: "/metrics/resources" },
      }),
    ],
  };
}

/** Prometheus runs on the node, since its samples must follow the node's clock. Its pod also sets that clock. */
export function prometheusObjects(port: number) {
  const labels = { "app.kubernetes.io/name": "prometheus" };
  const metadata = { name: "prometheus", namespace: "monitoring", labels };
  const mounts = { usr: "/usr", config: "/etc/live", data: "/var/tmp" };
  const container = {
    name: "prometheus",
    image: LOAD_IMAGE,
    command: ["/usr/bin/prometheus", `--config.file=/${PROMETHEUS_CONFIG_PATH}`],
    args: [`--web.listen-address=:${port}`, `--storage.tsdb.path=${mounts.data}/prometheus`],
    resources: { requests: { cpu: "100m", memory: "256Mi" } },
    securityContext: { capabilities: { add: ["SYS_TIME"] } },
    volumeMounts: Object.entries(mounts).map(([name, mountPath]) => ({ name, mountPath })),
  };
  const volumes = Object.entries(mounts).map(([name, path]) => ({ name, hostPath: { path } }));
  const ports = [{ name: "web", port: 9090, targetPort: port }];
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: metadata.namespace } },
    { apiVersion: "v1", kind: "Pod", metadata, spec: { hostNetwork: true, containers: [container], volumes } },
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports } },
  ];
}
