{{- range $half := list "api" "worker" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "unwind.name" $ }}-{{ $half }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
  annotations: {{- toYaml (get $.Values $half).serviceAccount.annotations | nindent 4 }}
automountServiceAccountToken: {{ and (eq $half "worker") (not (empty $.Values.localCluster)) }}
{{- end }}
