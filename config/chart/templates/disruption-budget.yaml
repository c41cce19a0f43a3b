{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hnc-controller-manager
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ toJson .Values.podDisruptionBudget.maxUnavailable }}
  # A replica that is not ready answers nothing, so it need not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "espalier.podSelector" . | nindent 6 }}
{{- end }}
