{{- if eq .Values.certificates.mode "certManager" }}
{{- $namespace := include "espalier.namespace" . }}
{{- if not .Values.certificates.issuerRef }}
# A CA of its own, so that renewing the serving certificate leaves the bundles as they are.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hnc-selfsigned-issuer
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hnc-ca
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: hnc-cert-manager-ca
  secretName: hnc-cert-manager-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: hnc-selfsigned-issuer}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hnc-ca-issuer
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  ca: {secretName: hnc-cert-manager-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hnc-serving-cert
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  secretName: webhook-server-cert
  dnsNames:
  - hnc-webhook-service.{{ $namespace }}.svc
  issuerRef:
    {{- .Values.certificates.issuerRef | default (dict "kind" "Issuer" "name" "hnc-ca-issuer") | toYaml | nindent 4 }}
{{- end }}
