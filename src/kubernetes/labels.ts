/** The name that kube-state-metrics gives a Kubernetes label: `app.kubernetes.io/partOf` is `label_app_kubernetes_io_part_of`. */
export function exportedLabelName(kubernetesLabel: string): string {
  const sanitized = kubernetesLabel.replace(/[^a-zA-Z0-9_]/g, "_");
  return `label_${sanitized.replace(/([a-z0-9])([A-Z])/g, "$1_$2").toLowerCase()}`;
}
