apiVersion: stsguard.io/v1alpha1
kind: RolloutCheck
metadata:
  name: {{ .Release.Name }}
spec:
  owner:
    apiVersion: example.com/v1
    kind: DB
    name: {{ .Release.Name }}
  # This changes with the owner, so the release waits even while the guard is down.
  revision: {{ include (print .Template.BasePath "/db.yaml") . | sha256sum | quote }}
