{{/* The kinds of workload that the guard is sent, as a JSON list. StatefulSets always are. */}}
{{- define "stsguard.kinds" -}}
{{- $kinds := concat (list "StatefulSet") (.Values.config.workloads | default list) -}}
{{- range .Values.config.operators }}{{ $kinds = concat $kinds (.workloads | default list) }}{{ end -}}
{{ $kinds | uniq | toJson }}
{{- end }}

{{/* The resources of those kinds. */}}
{{- define "stsguard.resources" -}}
[{{ range $i, $kind := include "stsguard.kinds" . | fromJsonArray }}{{ if $i }}, {{ end }}{{ lower $kind }}s{{ end }}]
{{- end }}

{{/* Their /scale subresources. A DaemonSet has none. */}}
{{- define "stsguard.scales" -}}
[statefulsets/scale{{ if has "Deployment" (include "stsguard.kinds" . | fromJsonArray) }}, deployments/scale{{ end }}]
{{- end }}

{{/*
The owner kinds beside the built-in ones, as a JSON list of groups and resources: rbac.extraOwners, those
under config.operators, and those that own guarded workloads in the cluster. The answer is kept in the
values, as several templates ask and each lookup lists the whole cluster.
*/}}
{{- define "stsguard.furtherOwners" -}}
{{- if not (hasKey .Values.rbac "furtherOwners") -}}
  {{- $found := dict -}}
  {{- $wanted := dict -}}
  {{- range .Values.config.operators -}}
    {{- if .resource -}}
      {{- $_ := set $found (printf "%s/%s" (regexReplaceAll "^[^.]*\\.?" .owner "") .resource) true -}}
    {{- else -}}
      {{- $_ := set $wanted .owner true -}}
    {{- end -}}
  {{- end -}}

  {{- if .Values.rbac.discoverOwners -}}
    {{- $noPlaceToEdit := (.Files.Get "files/operators.yaml" | fromYaml).noPlaceToEdit -}}
    {{- range $kind := .Values.config.workloads | default (list "StatefulSet") -}}
      {{- range (lookup "apps/v1" $kind "" "").items -}}
        {{- range .metadata.ownerReferences -}}
          {{- $owner := printf "%s.%s" .kind (dir .apiVersion) -}}
          {{- if not (has $owner $noPlaceToEdit) }}{{ $_ := set $wanted $owner true }}{{ end -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
    {{- /* Only a CRD gives a resource its name here, so no ownerReference can lead to Secrets. */ -}}
    {{- if $wanted -}}
      {{- range (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "").items -}}
        {{- if hasKey $wanted (printf "%s.%s" .spec.names.kind .spec.group) -}}
          {{- $_ := set $found (printf "%s/%s" .spec.group .spec.names.plural) true -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}

  {{- range $listed := concat (.Files.Get "files/operators.yaml" | fromYaml).owners .Values.rbac.extraOwners -}}
    {{- range .resources }}{{ $_ := unset $found (printf "%s/%s" $listed.group .) }}{{ end -}}
  {{- end -}}
  {{- $owners := .Values.rbac.extraOwners -}}
  {{- range keys $found | sortAlpha -}}
    {{- if contains "." (dir .) | and (ne (dir .) ".") }}{{ $owners = append $owners (dict "group" (dir .) "resources" (list (base .))) }}{{ end -}}
  {{- end -}}
  {{- $_ := set .Values.rbac "furtherOwners" $owners -}}
{{- end -}}
{{ toJson .Values.rbac.furtherOwners }}
{{- end }}
