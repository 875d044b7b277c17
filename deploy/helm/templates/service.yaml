apiVersion: v1
kind: Service
metadata:
  {{- include "rightsizer.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "rightsizer.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
