# Helm cannot install an object along with its CRD, so the manager makes the Addons from this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hnc-chart-addons
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
data:
  addons.json: {{ include "espalier.addonSpecs" (list . "addons") | toJson }}
