apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: orders
  namespace: shop
spec:
  interval: 10m
  chart:
    spec:
      chart: ./chart
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: shop}
  # Past the timeout the release is red, and Flux tries again until the pods have caught up.
  # With remediation in its place, Flux would roll a slow database back.
  timeout: 5m
  install:
    strategy: {name: RetryOnFailure, retryInterval: 15s}
  upgrade:
    strategy: {name: RetryOnFailure, retryInterval: 15s}
