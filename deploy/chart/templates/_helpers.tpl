{{- define "stsguard.name" -}}
{{- ternary .Release.Name (printf "%s-stsguard" .Release.Name) (contains "stsguard" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "stsguard.selector" -}}
app.kubernetes.io/name: stsguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stsguard.labels" -}}
{{ include "stsguard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
{{- end }}

{{/* Name, namespace and labels of a namespaced object. Takes (list $ "-suffix"). */}}
{{- define "stsguard.metadata" -}}
{{- $root := first . -}}
name: {{ include "stsguard.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "stsguard.labels" $root | nindent 2 }}
{{- end }}

{{/* YAML reads an unquoted off as false. */}}
{{- define "stsguard.mode" -}}
{{- .Values.mode | default "off" -}}
{{- end }}

{{- define "stsguard.dnsName" -}}
{{ include "stsguard.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "stsguard.secretName" -}}
{{- if eq .Values.certificate.source "supplied" -}}
{{ required "certificate.supplied.secretName is needed when certificate.source is supplied" .Values.certificate.supplied.secretName }}
{{- else if eq .Values.certificate.source "cert-manager" -}}
{{ include "stsguard.name" . }}-issued-tls
{{- else -}}
{{ include "stsguard.name" . }}-tls
{{- end -}}
{{- end }}

{{- define "stsguard.config" -}}
{{ merge (dict "apiVersion" "stsguard.io/v1alpha1" "kind" "Config" "mode" (include "stsguard.mode" .)) .Values.config | toYaml }}
{{- end }}
