apiVersion: example.com/v1
kind: DB
metadata:
  name: db
spec:
  replicas: 3
  image: example/db:1
  resources:
    limits: {cpu: "1", memory: 2Gi}
