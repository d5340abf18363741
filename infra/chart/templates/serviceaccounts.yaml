{{- range $component := include "unwind.components" . | splitList " " }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "unwind.name" $ }}-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
  annotations: {{- toYaml (get $.Values $component).serviceAccount.annotations | nindent 4 }}
automountServiceAccountToken: {{ and (ne $component "api") (not (empty $.Values.localCluster)) }}
{{- end }}
