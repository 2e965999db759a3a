apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: orders
  namespace: shop
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: shop}
  path: ./kustomize
  targetNamespace: shop
  prune: true
  # This waits for the RolloutCheck, with all else that is applied.
  wait: true
  # Past the timeout it is red. Without retryInterval it would stay so until the next interval.
  timeout: 5m
  retryInterval: 15s
