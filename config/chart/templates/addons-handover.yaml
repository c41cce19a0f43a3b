{{- /*
Release 1 had the Addons among the release's own objects, and Helm deletes what an upgrade no longer renders. So the one
upgrade that leaves release 1 renders them once more, marked to be kept. It is the upgrade that finds Addons served,
and the CRD below not yet. It uses release 1's specs, since release 1's manager still judges them.
*/}}
{{- $served := .Capabilities.APIVersions }}
{{- if and .Release.IsUpgrade ($served.Has "hnc.x-k8s.io/v1alpha2/Addon") (not ($served.Has "chart.hnc.x-k8s.io/v1")) }}
{{- range $name, $spec := include "espalier.addonSpecs" (list . "release-1") | fromJson }}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "espalier.labels" $ | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    hnc.x-k8s.io/chart-addon: {{ $name | quote }}
spec: {{ toJson $spec }}
{{- end }}
---
# Helm applies a List after the Addons, so an upgrade that is cut short hands them over again.
apiVersion: v1
kind: List
items:
- {{ include "espalier.handoverMarker" . | nindent 2 | trim }}
{{- else }}
{{ include "espalier.handoverMarker" . }}
{{- end }}

{{- define "espalier.handoverMarker" -}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addonhandovers.chart.hnc.x-k8s.io
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  group: chart.hnc.x-k8s.io
  names: {kind: AddonHandover, listKind: AddonHandoverList, plural: addonhandovers, singular: addonhandover}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: This kind has no objects. That it is served tells Espalier's chart that the manager looks after the chart's Addons.
{{- end }}
