{{- $rule := .Values.monitoring.prometheusRule }}
{{- if $rule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "espalier.monitoringMetadata" (list . "espalier" $rule.labels) }}
spec:
  {{- .Files.Get "files/monitoring/alerts.yaml" | trim | nindent 2 }}
{{- end }}
