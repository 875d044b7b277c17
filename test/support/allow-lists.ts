// Of the series that the simulator writes, those that each install keeps by default.

const COMMON = [
  "container_cpu_(usage_seconds|cfs_periods|cfs_throttled_periods)_total",
  "container_memory_(rss|usage_bytes|working_set_bytes)",
  "kube_(deployment_spec_replicas|statefulset_replicas|daemonset_.*|replicaset_owner|resourcequota|node_.*)",
  "kube_horizontalpodautoscaler_(spec_m.._replicas|status_current_replicas)",
  "kube_pod_(info|owner|status_phase)",
  "kube_pod_container_(resource_.*|status_(last_terminated_reason|restarts_total|waiting_reason))",
];

function keeping(...more: string[]): RegExp {
  return new RegExp(`^(${[...COMMON, ...more].join("|")})$`);
}

export const ALLOW_LISTS = {
  grafana: keeping(
    "kube_(cronjob|job|pod_init)_.*",
    "kube_pod_(start_time|status_reason|container_info|container_status_last_terminated_timestamp)",
  ),
  aks: keeping(
    "kube_pod_container_(info|state_started|status_ready)",
    "kube_pod_init_container_(resource_.*|status_(ready|restarts_total))",
  ),
  openshift: keeping("kube_(cronjob_info|job_owner|pod_resource_.*)"),
};
