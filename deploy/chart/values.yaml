# false renders nothing, for use as a subchart.
enabled: true

# The default mode: enforce, annotate, warn or "off". Left empty, it is enforce.
# A namespace's stsguard.io/mode label wins over it, and so does an operator's mode under config.
mode: enforce

# The rest of the config file: workloads, deletion, operators, exemptions, overrides, monitor, conflicts.
config: {}

# These change the objects' names. The label app.kubernetes.io/name stays stsguard.
nameOverride: ""
fullnameOverride: ""
# Put on every object, and on the pods.
commonLabels: {}

image:
  # No public image exists. Build and push one with: make image-push IMAGE=...
  repository: stsguard
  tag: ""  # the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

webhook:
  # With Fail, operators cannot write their StatefulSets while the guard is down.
  failurePolicy: Ignore
  timeoutSeconds: 3
  # Left out besides kube-system and the release's namespace.
  excludeNamespaces: []
  # More terms that a namespace must match: [{key: team, operator: Exists}]
  extraNamespaceTerms: []
  # On both webhook configurations. admissions.enforcer/disabled is "true" unless you set it here.
  annotations: {}

# Warn whoever changes an owner of what will keep that change from the pods.
# It covers the built-in owner kinds and those in rbac.extraOwners.
ownerWarnings:
  enabled: true

# Keep a RolloutCheck for each owner, with its changes and whether they have reached the pods.
# false leaves out the CRD, the controller, the rights that it needs and the alarms on owners.
rolloutChecks:
  enabled: true
  # How long things must be quiet before an operator that gives no sign counts as finished.
  settle: 30s

# Explain conflicts on Secrets and ConfigMaps in these namespaces. The API
# server then sends us those objects, values included, when a write is stale.
secretConflicts:
  enabled: false
  namespaces: []

certificate:
  # self-managed, cert-manager or supplied
  source: self-managed
  # Lifetime of a self-managed certificate.
  validity: 8760h
  certManager:
    # An issuer that fills in ca.crt. Empty, the chart makes its own CA.
    issuerRef: {}
  supplied:
    secretName: ""  # has tls.crt and tls.key
    caBundle: ""    # PEM

rbac:
  # Read the built-in owner kinds, each by name. Without it, the guard sees no pause and the monitor no owner.
  readOwners: true
  # On install and upgrade, look up the custom kinds that own guarded workloads, and cover them too.
  # That lists every such workload and every CRD, so an installer that may not do so needs false.
  discoverOwners: true
  # Read Flux HelmReleases and Kustomizations, and Argo CD Applications, to put Events on them.
  readReleases: true
  # Further owner kinds: [{group: example.com, resources: [dbs]}]
  extraOwners: []

serviceAccount:
  create: true
  name: ""  # the same as the other objects'
  annotations: {}

networkPolicy:
  # Admit traffic to the guard's three ports, and to no other.
  enabled: false
  # Peers, as in a NetworkPolicy's from. Empty admits anyone: the control plane is seldom a pod that can be selected.
  webhookFrom: []
  metricsFrom: []
  # Egress rules. Empty allows all. The guard needs only the API server.
  egress: []

replicas: 2
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
  # minAvailable, if you set it, is used in its place.
ports:
  webhook: 9443
  metrics: 8080
  health: 8081
service:
  port: 443
# For control planes that cannot reach pod addresses. Needs the privileged pod security level.
hostNetwork: false
shutdownDelaySeconds: 5
logLevel: info
resources:
  requests:
    cpu: 50m
    memory: 96Mi
  limits:
    memory: 256Mi
# Both are laid over the settings that the restricted pod security level asks for.
podSecurityContext: {}
securityContext: {}
extraEnv: []
extraArgs: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # Alert as well whenever an edit passes under an override.
  overrideAlert: false
  # Where your copy of docs/runbook.md is, for the alerts' runbook_url.
  runbookURL: ""
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Put on all three, for Prometheus to select them by.
  labels: {}
