apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: orders
  namespace: argocd
spec:
  project: default
  # The directory kustomize works as well.
  source: {repoURL: https://git.example.com/shop.git, targetRevision: main, path: chart}
  destination: {server: https://kubernetes.default.svc, namespace: shop}
  syncPolicy:
    automated: {prune: true}
