{{- $monitor := .Values.monitoring.serviceMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "espalier.monitoringMetadata" (list . "espalier" $monitor.labels) }}
spec:
  # Gives job="espalier", which the alerts and the dashboard select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "espalier.labels" . | nindent 6 }}
      control-plane: controller-manager
  endpoints:
  - port: metrics
    interval: {{ $monitor.interval | quote }}
    # Our metrics' namespace label would otherwise be renamed, to make way for the pod's.
    honorLabels: true
{{- end }}
