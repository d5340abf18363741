{{- range $half := list "api" "worker" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "unwind.name" $ }}-{{ $half }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
data:
  unwind.yaml: |
    {{- include "unwind.config" (list $ $half) | nindent 4 }}
{{- end }}
