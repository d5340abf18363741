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

{{/* Not empty when the guard is on. */}}
{{- define "unwind.guarded" -}}
{{- if or .Values.guard.enabled .Values.config.guard }}true{{ end }}
{{- end }}

{{- define "unwind.components" -}}
api worker{{ if include "unwind.guarded" . }} guard{{ end }}
{{- end }}

{{/* One component's unwind.yaml. Takes (list $ component). */}}
{{- define "unwind.config" -}}
{{- if eq (last .) "guard" }}{{ include "unwind.guardConfig" (first .) }}{{ else }}{{ include "unwind.serverConfig" . }}{{ end }}
{{- end }}

{{/* The guard gets no account, archive or key. */}}
{{- define "unwind.guardConfig" -}}
{{- $cluster := required "localCluster is required with the guard: it guards the cluster that it runs in" .Values.localCluster }}
{{- $own := default dict .Values.config.guard }}
{{- if ne $cluster (default $cluster $own.cluster) }}{{ fail "config.guard.cluster must be localCluster: the chart's guard guards the cluster that it runs in" }}{{ end }}
{{- $mode := default .Values.guard.mode $own.mode }}
{{- if not (has $mode (list "deny" "warn")) }}{{ fail "guard.mode must be deny or warn" }}{{ end }}
{{- $config := pick .Values.config "controllers" "logLevel" "shutdownDelay" }}
{{- $_ := set $config "clusters" (dict $cluster (dict "inCluster" true)) }}
{{- $listen := printf "%s:%d" .Values.bindHost (int .Values.guard.port) }}
{{- $_ := set $config "guard" (dict "cluster" $cluster "mode" $mode "listen" $listen "certFile" "/etc/unwind-tls/tls.crt" "keyFile" "/etc/unwind-tls/tls.key") }}
{{- toYaml $config }}
{{- end }}

{{- define "unwind.guardSecret" -}}
{{- default (printf "%s-guard" (include "unwind.name" .)) .Values.guard.tls.existingSecret }}
{{- end }}

{{- define "unwind.serverConfig" -}}
{{- $values := (first .).Values }}
{{- $config := deepCopy $values.config }}
{{- $_ := required "config.temporal.address is required: the chart runs no Temporal" (dig "temporal" "address" "" $config) }}
{{- $_ := required "config.archive is required: every pod must see the same archive" $config.archive }}
{{- if not $config.auth }}{{ fail "config.auth is required: without it, anyone could delete environments" }}{{ end }}
{{- $secrets := list $config.signingKey $config.temporal.apiKey (dig "snapshots" "encryptionKey" "" $config) (dig "archiveOptions" "connectionString" "" $config) (dig "slack" "signingSecret" "" $config.auth) }}
{{- range $config.auth.tokens }}{{ $secrets = append $secrets .token }}{{ end }}
{{- range $config.pullRequests }}{{ $secrets = append $secrets .token }}{{ end }}
{{- range $config.auth.oidc }}{{ $secrets = append $secrets (dig "signIn" "clientSecret" "" .) }}{{ end }}
{{- range $config.hooks }}{{ range $name, $value := dig "http" "headers" dict . }}
{{- if eq (lower $name) "authorization" }}{{ $secrets = append $secrets $value }}{{ end }}
{{- end }}{{ end }}
{{- range compact $secrets }}
{{- if not (contains "${" (toString .)) }}{{ fail "config holds a token or key in plain text. Write ${NAME}, and supply NAME from a Secret through envFrom" }}{{ end }}
{{- end }}
{{- with $values.localCluster }}
{{- $_ := mergeOverwrite $config (dict "clusters" (dict . (dict "inCluster" true))) }}
{{- end }}
{{- $config = omit $config "listen" "workerListen" "guard" }}
{{- if eq (last .) "api" }}
{{- $config = omit $config "hooks" "pullRequests" }}
{{- $_ := set $config "listen" (printf "%s:%d" $values.bindHost (int $values.api.port)) }}
{{- else }}
{{- $config = omit $config "auth" }}
{{- $_ := set $config "workerListen" (printf "%s:%d" $values.bindHost (int $values.worker.port)) }}
{{- end }}
{{- toYaml $config }}
{{- end }}
