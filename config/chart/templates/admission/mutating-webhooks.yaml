{{- if not .Values.manager.noWebhooks }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hnc-mutating-webhook-configuration
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
  annotations:
    {{- include "espalier.webhookAnnotations" . | nindent 4 }}
# Both fail open: the controllers do the same a moment later, and validation refuses what must not wait.
webhooks:
- name: namespacelabel.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/mutate-namespace") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [namespaces]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  - name: new-or-losing-its-label
    expression: >-
      request.operation == 'CREATE' ||
      oldObject.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue() &&
      !object.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue()
  - name: in-scope
    expression: {{ include "espalier.inScope" . | toJson }}
- name: finalizer.subnamespaceanchors.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/mutate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors" "managedOnly") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  {{- include "espalier.ownRule" (list "subnamespaceanchors" "CREATE, UPDATE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  - name: new-or-losing-its-finalizer
    expression: request.operation == 'CREATE' || !('hnc.x-k8s.io' in object.metadata.?finalizers.orValue([]))
{{- end }}
