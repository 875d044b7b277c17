{{- if not .Values.auth.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "rightsizer.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "rightsizer.metadata" . | nindent 2 }}
data:
  {{- range $key := list "api-token" "admin-token" }}
  {{ $key }}: {{ get $kept $key | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
