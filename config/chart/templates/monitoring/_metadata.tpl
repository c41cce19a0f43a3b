{{/* Takes a list: the root context, the object's name, and the labels that the user's Prometheus or Grafana selects on. */}}
{{- define "espalier.monitoringMetadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ include "espalier.namespace" $root | quote }}
  labels:
    {{- merge (include "espalier.labels" $root | fromYaml) (index . 2 | default dict) | toYaml | nindent 4 }}
{{- end }}
