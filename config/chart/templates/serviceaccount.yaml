{{- if eq .Values.serviceAccount.name "default" }}
{{- fail "serviceAccount.name must not be \"default\": every pod in the namespace would get the manager's rights. Name an account of its own." }}
{{- end }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name | quote }}
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
