{{- if .Values.grafanaDashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rightsizer.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.grafanaDashboard.labels }}
data:
  rightsizer.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
