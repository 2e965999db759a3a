apiVersion: example.com/v1
kind: DB
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: 3
  image: {{ .Values.image | quote }}
  keepsPartition: {{ .Values.keepsPartition }}
