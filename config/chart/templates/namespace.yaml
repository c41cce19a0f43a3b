{{- $name := include "espalier.namespace" . }}
{{- /* Against a cluster, Helm needs the release's namespace before the chart's objects, and adopts none that exists. */}}
{{- $exists := and (lookup "v1" "Namespace" "" "kube-system") (or (eq $name .Release.Namespace) (lookup "v1" "Namespace" "" $name)) }}
{{- if and .Values.createNamespace (not $exists) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
    control-plane: controller-manager
    pod-security.kubernetes.io/enforce: {{ ternary "privileged" "restricted" .Values.manager.hostNetwork }}
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
