{{- if and .Values.rbac.create .Values.localCluster }}
{{- $name := printf "%s-%s" .Release.Namespace (include "unwind.name" .) }}
{{- $rbac := .Values.rbac }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "unwind.labels" . | nindent 4 }}
  annotations: { unwind/protect: 'true' }
rules:
  - apiGroups: {{ toJson $rbac.apiGroups }}
    resources: {{ toJson $rbac.resources }}
    verbs: [get, list, watch, delete, patch{{ if $rbac.restore.enabled }}, create{{ end }}]
  {{- if $rbac.helmHooks }}
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods, configmaps, secrets, serviceaccounts]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create]
  {{- end }}
  {{- $jobs := false }}
  {{- range .Values.config.hooks }}{{ if .job }}{{ $jobs = true }}{{ end }}{{ end }}
  {{- if $jobs }}
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, delete]
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  {{- end }}
  {{- if and $rbac.restore.enabled $rbac.restore.roles }}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [escalate, bind]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "unwind.labels" . | nindent 4 }}
  annotations: { unwind/protect: 'true' }
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "unwind.name" . }}-worker
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
