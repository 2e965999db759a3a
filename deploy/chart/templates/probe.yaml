{{- if .Values.enabled }}
# It holds nothing. The guard makes dry runs on it, to prove that the API server calls it.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stsguard.metadata" (list . "-probe") | nindent 2 }}
    stsguard.io/probe: {{ include "stsguard.name" . | quote }}
{{- end }}
