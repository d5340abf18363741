{{- range $component := include "unwind.components" . | splitList " " }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "unwind.name" $ }}-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
spec:
  {{- if eq $component "worker" }}
  clusterIP: None
  {{- end }}
  selector:
    {{- include "unwind.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
  ports:
    {{- if eq $component "guard" }}
    - { name: https, port: 443, targetPort: https }
    {{- else }}
    - { name: http, port: {{ (get $.Values $component).port }}, targetPort: http }
    {{- end }}
{{- end }}
