{{- define "rightsizer.name" -}}
{{- $name := ternary .Release.Name (printf "%s-rightsizer" .Release.Name) (contains "rightsizer" .Release.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "rightsizer.selector" -}}
app.kubernetes.io/name: rightsizer
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Ends with the labels, so that a template can add more. */}}
{{- define "rightsizer.metadata" -}}
name: {{ include "rightsizer.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "rightsizer.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "rightsizer.tokenSecret" -}}
{{ .Values.auth.existingSecret | default (include "rightsizer.name" .) }}
{{- end }}
