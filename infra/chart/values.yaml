image:
  # Required. Build infra/Dockerfile, and push it to your own registry.
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# unwind.yaml, as in docs/configuration.md. It goes into a ConfigMap, so write each secret as
# ${NAME}, and supply NAME through envFrom. temporal.address, archive and auth are required.
# The chart sets listen and workerListen, and leaves auth out of the workers' copy, and hooks out
# of the API's. A hook with a job gives the workers the right to create Jobs.
config:
  temporal:
    address: ''
  archive: ''
  auth: {}
  shutdownDelay: 5s
  # Finishes namespaces that someone else deleted, once they have been Terminating for this long.
  # watch: { clusters: [local], selector: tier=preview, after: 5m }

# The name under which the cluster that Unwind runs in is added to config.clusters. Its other
# settings go under config.clusters.<name>. With '', it is not added and no rights are granted.
localCluster: local

rbac:
  create: true
  # A namespace can hold any kind, so by default every API group is covered.
  apiGroups: ['*']
  resources: ['*']
  # Lets workers create what Helm releases' delete hooks are made of. Without it, each such hook
  # fails and asks a person.
  helmHooks: true
  restore:
    # Lets workers create objects of every kind, which only `unwind restore` does.
    enabled: false
    # Also lets them bring back roles and bindings of any power. This amounts to cluster-admin.
    roles: false

# For the API and the workers: variables from existing Secrets, such as [{ secretRef: { name: unwind } }],
# and files, such as Temporal's certificates or a shared volume for a folder archive.
envFrom: []
env: []
volumes: []
volumeMounts: []

# Use '[::]' on an IPv6 cluster.
bindHost: 0.0.0.0

api:
  # With null, the count is left to an autoscaler.
  replicas: 2
  port: 8080
  serviceAccount:
    # For an identity that can reach the archive and nothing else.
    annotations: {}
  # For this half alone: the Secret with the tokens belongs here.
  envFrom: []
  env: []
  volumes: []
  volumeMounts: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  replicas: 2
  # Health and metrics.
  port: 9090
  serviceAccount:
    # For IRSA, or workload identity on AKS or GKE.
    annotations: {}
  # For this half alone: cloud credentials and other clusters' kubeconfigs belong here.
  envFrom: []
  env: []
  volumes: []
  volumeMounts: []
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The admission webhook that refuses to remove a controller in use: see docs/guard.md.
guard:
  # A config.guard section also turns it on. Of that section, only mode is used.
  enabled: false
  # With warn, it allows what it would refuse.
  mode: deny
  # After this long, or if no guard answers, the API server allows the deletion.
  timeoutSeconds: 3
  # Limits the namespaces in which deletions are reviewed.
  namespaceSelector: {}
  tls:
    # By default the chart makes a certificate for ten years, and keeps it across upgrades.
    # Otherwise, name a Secret with tls.crt, tls.key and ca.crt for <release>-guard.<namespace>.svc.
    existingSecret: ''
    # With existingSecret: its authority as PEM, or else annotations that have it injected, such as
    # cert-manager.io/inject-ca-from.
    caBundle: ''
  webhookAnnotations: {}
  replicas: 2
  # The API server must be able to reach this port of the pods.
  port: 8443
  serviceAccount:
    annotations: {}
  envFrom: []
  env: []
  volumes: []
  volumeMounts: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
