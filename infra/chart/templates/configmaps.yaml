{{- range $component := include "unwind.components" . | splitList " " }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "unwind.name" $ }}-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
data:
  unwind.yaml: |
    {{- include "unwind.config" (list $ $component) | nindent 4 }}
{{- end }}
