{{- $dashboard := .Values.monitoring.dashboard }}
{{- if $dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "espalier.monitoringMetadata" (list . "espalier-dashboard" $dashboard.labels) }}
data:
  espalier.json: |
    {{- .Files.Get "files/monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
