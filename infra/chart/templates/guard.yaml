{{- if include "unwind.guarded" . }}
{{- $name := printf "%s-guard" (include "unwind.name" .) }}
{{- $clusterWideName := printf "%s-%s" .Release.Namespace $name }}
{{- $guard := .Values.guard }}
{{- $caBundle := b64enc $guard.tls.caBundle }}
{{- if not $guard.tls.existingSecret }}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $tls }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $ca := genCA "unwind-guard-ca" 3650 }}
{{- $own := genSignedCert "unwind-guard" nil (list $host) 3650 $ca }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
{{- $caBundle = get $tls "ca.crt" }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "unwind.labels" . | nindent 4 }}
data: {{- toYaml $tls | nindent 2 }}
{{- else if not (or $caBundle $guard.webhookAnnotations) }}
{{- fail "guard.tls.existingSecret needs guard.tls.caBundle, or guard.webhookAnnotations that have it injected" }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $clusterWideName }}
  labels: {{- include "unwind.labels" . | nindent 4 }}
  annotations: {{- merge (dict "unwind/protect" "true") $guard.webhookAnnotations | toYaml | nindent 4 }}
webhooks:
  - name: guard.unwind.invalid
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: {{ $guard.timeoutSeconds }}
    clientConfig:
      service: { name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}, path: /validate, port: 443 }
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    namespaceSelector: {{- toYaml $guard.namespaceSelector | nindent 6 }}
    # Unwind can always be uninstalled, whatever state its guard is in.
    objectSelector:
      matchExpressions:
        - { key: app.kubernetes.io/name, operator: NotIn, values: [unwind] }
    rules:
      - operations: [DELETE]
        apiGroups: ['']
        apiVersions: [v1]
        resources: [namespaces, serviceaccounts]
      - operations: [DELETE]
        apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets]
      - operations: [DELETE]
        apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [roles, rolebindings, clusterroles, clusterrolebindings]
      - operations: [DELETE]
        apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterWideName }}
  labels: {{- include "unwind.labels" . | nindent 4 }}
  annotations: { unwind/protect: 'true' }
rules:
  - apiGroups: {{ toJson .Values.rbac.apiGroups }}
    resources: {{ toJson .Values.rbac.resources }}
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterWideName }}
  labels: {{- include "unwind.labels" . | nindent 4 }}
  annotations: { unwind/protect: 'true' }
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $clusterWideName }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
{{- end }}
