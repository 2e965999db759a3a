{{- if and .Values.enabled (eq .Values.certificate.source "self-managed") }}
{{- $name := include "stsguard.name" . -}}
# The guard writes its own caBundle, and RBAC cannot narrow that right to one field.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "stsguard.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
        resourceNames: [{{ $name }}]
        operations: [UPDATE]
  matchConditions:
    - name: the-guard
      expression: request.userInfo.username == {{ printf "system:serviceaccount:%s:%s" .Release.Namespace (include "stsguard.serviceAccountName" .) | toJson }}
  variables:
    - {name: before, expression: "dyn(oldObject).?webhooks.orValue([])"}
    - {name: after, expression: "dyn(object).?webhooks.orValue([])"}
  validations:
    - message: stsguard may change nothing but caBundle in its webhook entries
      reason: Forbidden
      expression: >-
        variables.after.map(w, w.name) == variables.before.map(w, w.name) &&
        variables.after.all(w, variables.before.exists(old, old.name == w.name &&
        size(w) == size(old) && w.all(key, key == 'clientConfig' || key in old && w[key] == old[key]) &&
        w.clientConfig.?service == old.clientConfig.?service && w.clientConfig.?url == old.clientConfig.?url))
    - message: stsguard may change nothing but caBundle, and so no metadata
      reason: Forbidden
      expression: >-
        object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "stsguard.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
