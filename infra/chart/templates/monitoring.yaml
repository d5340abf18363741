{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "unwind.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "unwind.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "unwind.selector" . | nindent 6 }}
  endpoints:
    - { port: http, path: /metrics, interval: {{ .Values.serviceMonitor.interval }} }
    {{- if include "unwind.guarded" . }}
    - port: https
      scheme: https
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      tlsConfig:
        serverName: {{ include "unwind.name" . }}-guard.{{ .Release.Namespace }}.svc
        ca: { secret: { name: {{ include "unwind.guardSecret" . | quote }}, key: ca.crt } }
    {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "unwind.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "unwind.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
