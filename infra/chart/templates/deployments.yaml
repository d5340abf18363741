{{- range $component := include "unwind.components" . | splitList " " }}
{{- $own := get $.Values $component }}
{{- $name := printf "%s-%s" (include "unwind.name" $) $component }}
{{- $isGuard := eq $component "guard" }}
{{- $shared := ternary (dict "env" list "envFrom" list "volumes" list "volumeMounts" list) (pick $.Values "env" "envFrom" "volumes" "volumeMounts") $isGuard }}
{{- $scheme := ternary "https" "http" $isGuard }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "unwind.labels" $ | nindent 4 }}
spec:
  {{- if not (kindIs "invalid" $own.replicas) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "unwind.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels:
        {{- include "unwind.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
        {{- range $key, $value := $own.podLabels }}
        {{ $key }}: {{ $value | quote }}
        {{- end }}
      annotations:
        checksum/config: {{ include "unwind.config" (list $ $component) | sha256sum | quote }}
        {{- range $key, $value := $own.podAnnotations }}
        {{ $key }}: {{ $value | quote }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      imagePullSecrets: {{- toYaml $.Values.image.pullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml $own.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml $own.tolerations | nindent 8 }}
      affinity: {{- toYaml $own.affinity | nindent 8 }}
      containers:
        - name: {{ $component }}
          image: {{ printf "%s:%s" (required "image.repository is required: build infra/Dockerfile and push it" $.Values.image.repository) (toString (default $.Chart.AppVersion $.Values.image.tag)) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $component }}]
          ports:
            - { name: {{ $scheme }}, containerPort: {{ $own.port }} }
          env:
            - { name: UNWIND_CONFIG, value: /etc/unwind/unwind.yaml }
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            {{- with concat $shared.env $own.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with concat $shared.envFrom $own.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: {{ $scheme }}, scheme: {{ upper $scheme }} }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: {{ $scheme }}, scheme: {{ upper $scheme }} }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: {{ $scheme }}, scheme: {{ upper $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/unwind, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if $isGuard }}
            - { name: tls, mountPath: /etc/unwind-tls, readOnly: true }
            {{- end }}
            {{- with concat $shared.volumeMounts $own.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tmp, emptyDir: { sizeLimit: 256Mi } }
        {{- if $isGuard }}
        - { name: tls, secret: { secretName: {{ include "unwind.guardSecret" $ | quote }} } }
        {{- end }}
        {{- with concat $shared.volumes $own.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
