{{- if not .Values.manager.noWebhooks }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hnc-validating-webhook-configuration
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
  annotations:
    {{- include "espalier.webhookAnnotations" . | nindent 4 }}
webhooks:
{{- range $resource := list "hierarchyconfigurations" "subnamespaceanchors" }}
{{- $client := include "espalier.webhookClient" (list $ (print "/validate-hnc-x-k8s-io-v1alpha2-" $resource)) | replace "sideEffects: None" "sideEffects: NoneOnDryRun" }}
- name: {{ $resource }}.hnc.x-k8s.io
  {{- $client | nindent 2 }}
  failurePolicy: Fail
  {{- include "espalier.ownRule" (list $resource "CREATE, UPDATE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" $ | nindent 2 }}
  {{- if eq $resource "subnamespaceanchors" }}
  # A renewal needs no check, and so works while the manager is down.
  - name: not-just-a-renewal
    expression: |-
      request.operation != 'UPDATE' || has(oldObject.metadata.deletionTimestamp) || object.?spec != oldObject.?spec ||
      ['labels', 'finalizers', 'ownerReferences'].exists(key, dyn(object.metadata)[?key] != dyn(oldObject.metadata)[?key]) ||
      size(object.metadata.?annotations[?'hnc.x-k8s.io/renew'].orValue('')) > 64 ||
      [object, oldObject].exists(version, version.metadata.?annotations.orValue({}).exists(key,
        key != 'hnc.x-k8s.io/renew' && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
  {{- end }}
# Apart, so that leftovers in an excluded namespace can go during an outage.
- name: delete.{{ $resource }}.hnc.x-k8s.io
  {{- $client | nindent 2 }}
  failurePolicy: Fail
  {{- include "espalier.ownRule" (list $resource "DELETE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" $ | nindent 2 }}
  {{- include "espalier.inScopeOnly" $ | nindent 2 }}
{{- end }}
- name: hncconfigurations.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/validate-hnc-x-k8s-io-v1alpha2-hncconfigurations") | nindent 2 }}
  failurePolicy: Fail
  # Turning a kind on lists all its objects.
  timeoutSeconds: 30
  {{- include "espalier.ownRule" (list "hncconfigurations" "CREATE, UPDATE, DELETE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
{{- include "espalier.addonWebhooks" . }}
- name: namespaces.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/validate-v1-namespace") | replace "sideEffects: None" "sideEffects: NoneOnDryRun" | nindent 2 }}
  failurePolicy: Fail
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    # The subresources keep edits to labels and annotations too.
    resources: [namespaces, namespaces/status, namespaces/finalize]
    operations: [CREATE, UPDATE, DELETE]
    scope: "*"
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  # Anything else never reaches the manager, and so works while it is down.
  - name: touches-our-keys-or-deletes-a-managed-namespace
    expression: |-
      request.operation == 'DELETE'
      ? !has(oldObject.metadata.deletionTimestamp) && oldObject.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue()
      : [oldObject == null ? dyn({}) : oldObject.metadata].exists(old,
          ['subnamespace-of', 'managed-by', 'managed-labels', 'halted', 'claims', 'cascading-deletion', 'max-ttl'].map(key, 'hnc.x-k8s.io/' + key).exists(key,
            old.?annotations[?key] != object.metadata.?annotations[?key]) ||
          (old.?annotations[?'hnc.x-k8s.io/managed-labels'].orValue('').split(',') + ['hnc.x-k8s.io/included-namespace']).exists(key,
            old.?labels[?key] != object.metadata.?labels[?key]) ||
          [old, object.metadata].exists(version, version.?labels.orValue({}).exists(key,
            key.contains('.tree.hnc.x-k8s.io/depth') && old.?labels[?key] != object.metadata.?labels[?key])))
# The manager maintains the rules. It fails open: propagation loses nothing in a collision that gets through.
- name: objects.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/validate-objects" "managedOnly") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 2
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/inherited-from, operator: DoesNotExist}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  # Every new namespace gets these two, and neither can collide.
  - name: not-what-kubernetes-puts-in-each-namespace
    expression: >-
      !(request.resource.resource == 'configmaps' && request.?name.orValue('') == 'kube-root-ca.crt') &&
      request.userInfo.username != 'system:serviceaccount:kube-system:service-account-controller'
{{- include "espalier.quotaWebhooks" . }}
{{- end }}
