{{/* The webhook entries of hierarchical quotas, as items of a list. */}}
{{- define "espalier.quotaWebhooks" -}}
{{- if .Values.hrq.enabled }}
{{- $client := include "espalier.webhookClient" (list . "/validate-hnc-x-k8s-io-v1alpha2-hrq") }}
- name: hrq.hnc.x-k8s.io
  {{- $client | nindent 2 }}
  failurePolicy: Fail
  {{- include "espalier.ownRule" (list "hierarchicalresourcequotas" "CREATE, UPDATE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
- name: delete.hrq.hnc.x-k8s.io
  {{- $client | nindent 2 }}
  failurePolicy: Fail
  {{- include "espalier.ownRule" (list "hierarchicalresourcequotas" "DELETE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  {{- include "espalier.inScopeOnly" . | nindent 2 }}
- name: resourcesquotasstatus.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/validate-hnc-x-k8s-io-v1alpha2-resourcequotasstatus" "managedOnly") | replace "sideEffects: None" "sideEffects: NoneOnDryRun" | nindent 2 }}
  failurePolicy: Fail
  # Short, because the API server has only five workers for all quotas, and tries each charge four times.
  timeoutSeconds: 3
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [resourcequotas/status]
    operations: [UPDATE]
    scope: "*"
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/hrq, operator: Exists}
  matchConditions:
  # The API server only ever charges. Usage falls by the controller-manager's recounts, which so work in an outage.
  - name: a-charge
    expression: request.userInfo.username == 'system:apiserver'
{{- end }}
{{- end }}
