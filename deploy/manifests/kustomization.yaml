apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - stsguard.yaml
images:
  # Point newName at the image that you pushed.
  - name: stsguard
    newName: stsguard
