apiVersion: example.com/v1
kind: Depot
metadata: {name: db}
spec: {{ pick .Values "image" "tuning" (ternary "size" "replicas" (hasKey .Values "size")) | toJson }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
{{- if .Values.web }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    app: web
    app: web
spec:
  selector:
    matchLabels: {app: {{ .Values.webLabel }}}
  template:
    metadata:
      labels: {app: {{ .Values.webLabel }}}
    spec:
      hostNetwork: false
      containers:
        - {name: web, image: {{ .Values.web | quote }}, resources: {requests: {cpu: 0.5}}}
---
# The cluster has no nodes, so it needs no pods.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: none}
spec:
  selector:
    matchLabels: {app: none}
  template:
    metadata:
      labels: {app: none}
    spec:
      containers:
        - {name: agent, image: example/agent:1}
{{- end }}
