{{- if not .Values.manager.noWebhooks }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hnc-mutating-webhook-configuration
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
  annotations:
    {{- include "espalier.webhookAnnotations" . | nindent 4 }}
# All but the reviews fail open: the controllers do the same a moment later, and validation refuses what must not wait.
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
  {{- /* A managed key that is set directly gets a warning. */}}
  - name: new-or-changing-our-keys
    expression: >-
      request.operation == 'CREATE' ||
      {{- range $section, $patterns := dict "labels" .Values.managedNamespaceLabels "annotations" .Values.managedNamespaceAnnotations }}
      {{- with $patterns }}
      object.metadata.?{{ $section }}.orValue({}).exists(key, object.metadata.?{{ $section }}[?key] != oldObject.metadata.?{{ $section }}[?key] &&
      key.matches({{ printf "^(?:%s)$" (join "|" .) | toJson }})) ||
      {{- end }}
      {{- end }}
      oldObject.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue() &&
      !object.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue()
  {{- /* With generateName, there is no name yet. */}}
  - name: in-scope
    expression: {{ printf "request.?name.orValue('') == '' || %s" (include "espalier.inScope" .) | toJson }}
- name: finalizer.subnamespaceanchors.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/mutate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors" "managedOnly") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  {{- include "espalier.ownRule" (list "subnamespaceanchors" "CREATE, UPDATE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  - name: new-or-losing-its-finalizer-or-creator
    expression: >-
      request.operation == 'CREATE' || !object.metadata.?finalizers.orValue([]).exists(name, name in ['hnc.x-k8s.io', 'hnc.x-k8s.io/subnamespace']) ||
      oldObject.metadata.?annotations[?'hnc.x-k8s.io/created-by'].hasValue() && !object.metadata.?annotations[?'hnc.x-k8s.io/created-by'].hasValue()
# It writes the answer into the review. Nothing else depends on it.
- name: selfnamespacereviews.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/mutate-hnc-x-k8s-io-v1alpha2-selfnamespacereviews") | nindent 2 }}
  failurePolicy: Fail
  {{- include "espalier.ownRule" (list "selfnamespacereviews" "CREATE") | nindent 2 }}
  matchConditions:
  - name: dry-run
    expression: request.?dryRun.orValue(false)
{{- /* A controller that makes an object from one of ours may hand on its labels. A selector cannot match either of two. */}}
{{- range $mark := list "inherited-from" "addon" }}
- name: {{ $mark }}.derived.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list $ "/mutate-derived-objects" "managedOnly") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - apiGroups: ["*"]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/{{ $mark }}, operator: Exists}
  matchConditions:
  {{- /* Kubernetes would keep putting the label back on an EndpointSlice, a kind that never propagates. */}}
  - name: owned-and-newly-marked-by-others
    expression: >-
      request.userInfo.username != {{ include "espalier.managerUser" $ | toJson }} && request.resource.group != 'discovery.k8s.io' &&
      has(object.metadata.ownerReferences) && (oldObject == null || !oldObject.metadata.?labels[?'hnc.x-k8s.io/{{ $mark }}'].hasValue())
{{- end }}
{{- include "espalier.pullSecretWebhook" . }}
{{- end }}
