# What to wait for, in the release's namespace: [{resource: dbs.example.com, name: orders}].
# A resource is a plural with its group, such as statefulsets.apps. With no targets the chart renders nothing.
targets: []

# When the Job runs: post-upgrade (after installs too), test (with helm test), or argocd (PostSync).
hook: post-upgrade

# How long to wait. Flux and Helm give up after five minutes, so raise their timeout with this one.
timeout: 4m

# Further flags of stsguard wait, such as --allow-partition or --settle=1m.
extraArgs: []

# Further resources that the Job may read, such as owners that a target generates: [parts.example.com].
extraResources: []

image:
  # No public image exists. Build and push one with: make image-push IMAGE=...
  repository: stsguard
  tag: ""  # the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

annotations: {}
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 256Mi}
