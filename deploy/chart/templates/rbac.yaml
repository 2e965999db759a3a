{{- if .Values.enabled }}
{{- $name := include "stsguard.name" . -}}
{{- $owners := include "stsguard.furtherOwners" . | fromJsonArray -}}
{{- $builtIn := .Files.Get "files/operators.yaml" | fromYaml -}}
{{- if .Values.rbac.readOwners }}{{ $owners = concat $builtIn.owners $builtIn.podSets $owners }}{{ end -}}
{{- $account := include "stsguard.serviceAccountName" . -}}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "stsguard.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "stsguard.labels" . | nindent 4 }}
rules:
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: {{ include "stsguard.resources" . }}, verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [controllerrevisions{{ if has "Deployment" (include "stsguard.kinds" . | fromJsonArray) }}, replicasets{{ end }}], verbs: [list]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get{{ if eq .Values.certificate.source "self-managed" }}, patch{{ end }}]
  {{- if .Values.rolloutChecks.enabled }}
  - {apiGroups: [stsguard.io], resources: [rolloutchecks], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [stsguard.io], resources: [rolloutchecks/status], verbs: [update, patch]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims, configmaps, services], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
  {{- end }}
  {{- if .Values.rbac.readReleases }}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}
  {{- end }}
  {{- range $owners }}
  - {apiGroups: [{{ .group | quote }}], resources: {{ toJson .resources }}, verbs: [get, list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "stsguard.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account | quote }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "stsguard.metadata" (list . "") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $name }}-probe], verbs: [patch]}
  {{- if .Values.rolloutChecks.enabled }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
  {{- end }}
  {{- if eq .Values.certificate.source "self-managed" }}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ include "stsguard.secretName" . }}], verbs: [get, update]}
  {{- else if eq .Values.certificate.source "cert-manager" }}
  - {apiGroups: [cert-manager.io], resources: [certificates], resourceNames: [{{ $name }}], verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "stsguard.metadata" (list . "") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
