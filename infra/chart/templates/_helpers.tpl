{{- define "unwind.name" -}}
{{- ternary .Release.Name (printf "%s-unwind" .Release.Name) (contains "unwind" .Release.Name) | trunc 56 | trimSuffix "-" -}}
{{- end }}

{{- define "unwind.selector" -}}
app.kubernetes.io/name: unwind
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "unwind.labels" -}}
{{ include "unwind.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* One half's unwind.yaml. Takes (list $ half). */}}
{{- define "unwind.config" -}}
{{- $values := (first .).Values }}
{{- $config := deepCopy $values.config }}
{{- $_ := required "config.temporal.address is required: the chart runs no Temporal" (dig "temporal" "address" "" $config) }}
{{- $_ := required "config.archive is required: every pod must see the same archive" $config.archive }}
{{- if not $config.auth }}{{ fail "config.auth is required: without it, anyone could delete environments" }}{{ end }}
{{- $secrets := list $config.signingKey $config.temporal.apiKey (dig "snapshots" "encryptionKey" "" $config) (dig "archiveOptions" "connectionString" "" $config) }}
{{- range $config.auth.tokens }}{{ $secrets = append $secrets .token }}{{ end }}
{{- range $config.auth.oidc }}{{ $secrets = append $secrets (dig "signIn" "clientSecret" "" .) }}{{ end }}
{{- range compact $secrets }}
{{- if not (contains "${" (toString .)) }}{{ fail "config holds a token or key in plain text. Write ${NAME}, and supply NAME from a Secret through envFrom" }}{{ end }}
{{- end }}
{{- with $values.localCluster }}
{{- $_ := mergeOverwrite $config (dict "clusters" (dict . (dict "inCluster" true))) }}
{{- end }}
{{- $config = omit $config "listen" "workerListen" }}
{{- if eq (last .) "api" }}
{{- $_ := set $config "listen" (printf "%s:%d" $values.bindHost (int $values.api.port)) }}
{{- else }}
{{- $config = omit $config "auth" }}
{{- $_ := set $config "workerListen" (printf "%s:%d" $values.bindHost (int $values.worker.port)) }}
{{- end }}
{{- toYaml $config }}
{{- end }}
