{{- define "stsguard.name" -}}
{{- $name := .Values.nameOverride | default "stsguard" -}}
{{- .Values.fullnameOverride | default (ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name)) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "stsguard.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (include "stsguard.name" .) -}}
{{- end }}

{{/* No override changes the name label: doctor, scan and the runbook find the guard by it. */}}
{{- define "stsguard.selector" -}}
app.kubernetes.io/name: stsguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stsguard.labels" -}}
{{ include "stsguard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
{{- with omit .Values.commonLabels "app.kubernetes.io/name" "app.kubernetes.io/instance" "app.kubernetes.io/version" }}
{{ toYaml . }}
{{- end }}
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
{{- eq (toString .Values.mode) "false" | ternary "off" (.Values.mode | default "enforce") -}}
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
{{- $config := deepCopy .Values.config -}}
{{- range $config.operators }}{{ if eq (toString .mode) "false" }}{{ $_ := set . "mode" "off" }}{{ end }}{{ end -}}
{{ merge (dict "apiVersion" "stsguard.io/v1alpha1" "kind" "Config" "mode" (include "stsguard.mode" .)) $config | toYaml }}
{{- end }}

{{/* The same, with the labels that Prometheus and Grafana select by. */}}
{{- define "stsguard.monitoringMetadata" -}}
{{- $metadata := include "stsguard.metadata" . | fromYaml -}}
{{ set $metadata "labels" (merge (deepCopy (first .).Values.monitoring.labels) $metadata.labels) | toYaml }}
{{- end }}
