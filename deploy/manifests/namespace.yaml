apiVersion: v1
kind: Namespace
metadata:
  name: stsguard-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
