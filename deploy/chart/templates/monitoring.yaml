{{- if .Values.enabled }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "stsguard.monitoringMetadata" (list . "") | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "stsguard.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "stsguard.monitoringMetadata" (list . "") | nindent 2 }}
spec:
  {{- $published := "https://github.com/stsguard/stsguard/blob/main/docs/runbook.md" }}
  {{- $runbook := .Values.monitoring.runbookURL | default $published }}
  {{- $rules := list }}
  {{- range (.Files.Get "files/alerts.yaml" | fromYaml).groups | first | dig "rules" list }}
  {{- $_ := set .annotations "runbook_url" (replace $published $runbook .annotations.runbook_url) }}
  {{- if or (ne .alert "StsguardOverrideUsed") $.Values.monitoring.overrideAlert }}{{ $rules = append $rules . }}{{ end }}
  {{- end }}
  groups:
    - name: stsguard
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "labels" (dict "grafana_dashboard" "1")) (include "stsguard.monitoringMetadata" (list . "-dashboard") | fromYaml) | toYaml | nindent 2 }}
data:
  stsguard.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
