{{- define "espalier.namespace" -}}
{{- .Values.namespace | default (ternary "hnc-system" .Release.Namespace (eq .Release.Namespace "default")) -}}
{{- end }}

{{- define "espalier.managerUser" -}}
system:serviceaccount:{{ include "espalier.namespace" . }}:{{ .Values.serviceAccount.name }}
{{- end }}

{{/* The manager, as an item of a binding's subjects. */}}
{{- define "espalier.managerSubject" -}}
- kind: ServiceAccount
  name: {{ .Values.serviceAccount.name | quote }}
  namespace: {{ include "espalier.namespace" . | quote }}
{{- end }}

{{- define "espalier.labels" -}}
app.kubernetes.io/name: espalier
{{- end }}

{{/* HNC's pods have the second label only, so they never get our requests. */}}
{{- define "espalier.podSelector" -}}
app.kubernetes.io/name: espalier
control-plane: controller-manager
{{- end }}

{{/* A JSON array of names. */}}
{{- define "espalier.excludedNamespaces" -}}
{{- append (.Values.hncExcludeNamespaces | default list) (include "espalier.namespace" .) | uniq | toJson -}}
{{- end }}

{{/* Without the first, AKS makes every webhook skip the namespaces labelled control-plane, and server-side applies conflict. */}}
{{- define "espalier.webhookAnnotations" -}}
admissions.enforcer/disabled: "true"
{{- if eq .Values.certificates.mode "certManager" }}
cert-manager.io/inject-ca-from: {{ include "espalier.namespace" . }}/hnc-serving-cert
{{- end -}}
{{- end }}

{{/* Non-empty when the values still name HNC's own image, which cannot run with this chart's flags and rights. */}}
{{- define "espalier.imageIsHNC" -}}
{{- if hasSuffix "/k8s-staging-multitenancy/hnc-manager" .Values.image.repository }}true{{ end -}}
{{- end }}

{{- define "espalier.image" -}}
{{- if include "espalier.imageIsHNC" . -}}
espalier/manager:{{ .Chart.AppVersion }}
{{- else if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}
