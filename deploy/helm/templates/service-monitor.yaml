{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "rightsizer.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "rightsizer.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # `namespace` and `container` must name the advised workload, not rightsizer's own pod.
      honorLabels: true
      authorization:
        credentials: { name: {{ include "rightsizer.tokenSecret" . | quote }}, key: api-token }
{{- end }}
