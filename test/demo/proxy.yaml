# A Deployment as a DB's operator might write it. The tour fills in the DB's uid.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db-proxy
  ownerReferences:
    - {apiVersion: example.com/v1, kind: DB, name: db, uid: OWNER_UID, controller: true}
spec:
  selector:
    matchLabels: {app: db-proxy}
  template:
    metadata:
      labels: {app: db-proxy}
    spec:
      containers:
        - {name: proxy, image: example/proxy:1}
