{{- $rule := .Values.monitoring.prometheusRule }}
{{- if $rule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "espalier.monitoringMetadata" (list . "espalier" $rule.labels) }}
spec:
  {{- .Files.Get "files/monitoring/alerts.yaml" | trim | nindent 2 }}
  {{- if eq (include "espalier.namespaceInfo" .) "true" }}
  {{- .Files.Get "files/monitoring/usage.yaml" | splitList "\ngroups:\n" | last | trim | nindent 2 }}
  {{- end }}
{{- end }}
