{{- $sources := .Values.config.sources | default list }}
{{- if not (or .Values.prometheus.url $sources) }}
{{- fail "Set prometheus.url, or list sources under config." }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (not .Values.database.urlSecret.name) }}
{{- fail "The embedded store has one holder. For more than one replica, set database.urlSecret." }}
{{- end }}
{{- if and (.Values.database.caSecret | default dict).name (not .Values.database.urlSecret.name) }}
{{- fail "database.caSecret is for a Postgres. Set database.urlSecret too." }}
{{- end }}
{{- if and (contains "/var/run/secrets/kubernetes.io/serviceaccount/" (toJson .Values.config)) (not .Values.serviceAccount.mountToken) }}
{{- fail "config names a file of the service account, which is not mounted. Set serviceAccount.mountToken." }}
{{- end }}
{{- if regexMatch "://[^/\\s]*:[^\\s]*@" (printf "%s %s" .Values.prometheus.url (toYaml .Values.config)) }}
{{- fail "A URL holds a password, which anybody who can read the release's objects would see. Pass it through secretEnv." }}
{{- end }}
{{- $secretKeys := "apiToken|adminToken|databaseUrl|prometheusPassword|prometheusToken|password|slack|secret" }}
{{- with regexFind (printf "\"(%s)\":\"" $secretKeys) (toJson .Values.config) }}
{{- fail (printf "config becomes a ConfigMap, so it cannot hold %s. Refer to a Secret: see secretEnv." (trimAll "\":" .)) }}
{{- end }}
