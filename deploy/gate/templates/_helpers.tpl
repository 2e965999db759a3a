{{- define "stsguard-gate.name" -}}
{{ printf "%s-%s" (.Release.Name | trunc 45 | trimSuffix "-") (.Chart.Name | trunc 17 | trimSuffix "-") }}
{{- end }}

{{- define "stsguard-gate.labels" -}}
app.kubernetes.io/name: stsguard-gate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stsguard-gate.metadata" -}}
name: {{ include "stsguard-gate.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "stsguard-gate.labels" . | nindent 2 }}
{{- end }}
