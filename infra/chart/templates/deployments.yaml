{{- range $half := list "api" "worker" }}
{{- $own := get $.Values $half }}
{{- $name := printf "%s-%s" (include "unwind.name" $) $half }}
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
      app.kubernetes.io/component: {{ $half }}
  template:
    metadata:
      labels:
        {{- include "unwind.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $half }}
        {{- range $key, $value := $own.podLabels }}
        {{ $key }}: {{ $value | quote }}
        {{- end }}
      annotations:
        checksum/config: {{ include "unwind.config" (list $ $half) | sha256sum | quote }}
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
        - name: {{ $half }}
          image: {{ printf "%s:%s" (required "image.repository is required: build infra/Dockerfile and push it" $.Values.image.repository) (toString (default $.Chart.AppVersion $.Values.image.tag)) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $half }}]
          ports:
            - { name: http, containerPort: {{ $own.port }} }
          env:
            - { name: UNWIND_CONFIG, value: /etc/unwind/unwind.yaml }
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            {{- with concat $.Values.env $own.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with concat $.Values.envFrom $own.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/unwind, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- with concat $.Values.volumeMounts $own.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tmp, emptyDir: { sizeLimit: 256Mi } }
        {{- with concat $.Values.volumes $own.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
