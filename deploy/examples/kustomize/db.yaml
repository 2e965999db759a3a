apiVersion: example.com/v1
kind: DB
metadata:
  name: orders
spec:
  replicas: 3
  image: example/db:1
  keepsPartition: false
