{{/* Takes a list: the root context, the object's name, and the labels that the user's Prometheus or Grafana selects on. */}}
{{- define "espalier.monitoringMetadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ include "espalier.namespace" $root | quote }}
  labels:
    {{- merge (include "espalier.labels" $root | fromYaml) (index . 2 | default dict) | toYaml | nindent 4 }}
{{- end }}

{{/* "true" or "false". The value is absent after helm upgrade --reuse-values from a release that did not have it. */}}
{{- define "espalier.namespaceInfo" -}}
{{- ne (toString .Values.monitoring.namespaceInfo) "false" }}
{{- end }}
