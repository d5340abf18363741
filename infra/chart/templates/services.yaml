{{- range $half := list "api" "worker" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "unwind.name" $ }}-{{ $half }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
spec:
  {{- if eq $half "worker" }}
  clusterIP: None
  {{- end }}
  selector:
    {{- include "unwind.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $half }}
  ports:
    - { name: http, port: {{ (get $.Values $half).port }}, targetPort: http }
{{- end }}
