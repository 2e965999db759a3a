{{- if .Values.enabled }}
{{- $name := include "stsguard.name" . -}}
{{- if eq .Values.certificate.source "supplied" }}
{{- $secret := include "stsguard.secretName" . }}
{{- if and (eq $secret (printf "%s-tls" $name)) (eq (lookup "v1" "Secret" .Release.Namespace $secret | dig "metadata" "annotations" "meta.helm.sh/release-name" "") .Release.Name) }}
{{- fail (printf "certificate.supplied.secretName: %s holds the self-managed certificate, and this upgrade would delete it; put yours in a Secret of another name" $secret) }}
{{- end }}
{{- else if eq .Values.certificate.source "self-managed" }}
# The guard fills this in. Rendered empty, it is the same on every render and goes with the release.
apiVersion: v1
kind: Secret
metadata:
  {{- include "stsguard.metadata" (list . "-tls") | nindent 2 }}
type: Opaque
{{- else if eq .Values.certificate.source "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "stsguard.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "stsguard.secretName" . }}
  secretTemplate:
    labels:
      {{- include "stsguard.selector" . | nindent 6 }}
  dnsNames: [{{ include "stsguard.dnsName" . }}]
  privateKey: {algorithm: ECDSA, size: 256}
  usages: [digital signature, server auth]
  issuerRef: {{ .Values.certificate.certManager.issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-ca" $name)) | toJson }}
{{- if not .Values.certificate.certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "stsguard.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
# A lasting CA with a lasting key: renewing the serving certificate then needs no new caBundle.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "stsguard.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  secretTemplate:
    labels:
      {{- include "stsguard.selector" . | nindent 6 }}
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "stsguard.metadata" (list . "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
{{- end }}
