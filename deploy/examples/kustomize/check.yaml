apiVersion: stsguard.io/v1alpha1
kind: RolloutCheck
metadata:
  name: orders
spec:
  owner:
    apiVersion: example.com/v1
    kind: DB
    name: orders
