{{- $namespace := include "espalier.namespace" . }}
{{- $excluded := include "espalier.excludedNamespaces" . }}
{{- $pattern := .Values.excludedNamespaceRegex }}
{{- $target := "(request.resource.group == '' && request.resource.resource == 'namespaces' ? (oldObject == null ? object : oldObject).metadata.name : request.?namespace.orValue(''))" }}
# RBAC cannot say "every namespace but these", so a policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-fence
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    {{- if $pattern }}
    namespaceSelector: {}
    {{- else }}
    namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ $excluded }}}
    {{- end }}
    resourceRules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, CONNECT], scope: Namespaced}
    - {apiGroups: [""], apiVersions: ["*"], resources: ["namespaces/*"], operations: ["*"], scope: Cluster}
  matchConditions:
  - name: by-the-manager
    expression: |-
      request.userInfo.username == {{ include "espalier.managerUser" . | toJson }}
  # The validation would admit it too, at twice the cost to every charge of a quota.
  - name: not-the-quota-ledger
    expression: |-
      !(request.resource.group == '' && request.resource.resource == 'configmaps' &&
      request.?namespace.orValue('') == {{ toJson $namespace }} && request.?name.orValue('') == 'hnc-quota-reservations')
  {{- if $pattern }}
  - name: in-an-excluded-namespace
    expression: |-
      [{{ $target }}].exists(name,
        name in {{ $excluded }} || name.matches({{ printf "^(?:%s)$" $pattern | toJson }}))
  {{- end }}
  variables:
  - name: resource
    expression: request.resource.group + '/' + request.resource.resource
  - name: home
    expression: |-
      request.?namespace.orValue('') == {{ toJson $namespace }}
  - name: name
    expression: |-
      (oldObject == null ? object : oldObject).metadata.?name.orValue('')
  # A new owner would let the garbage collector do the deleting.
  - name: edits
    expression: |-
      request.operation == 'UPDATE' &&
      object.?spec == oldObject.?spec &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
  - name: releasesOurObject
    expression: request.resource.group == 'hnc.x-k8s.io' && variables.edits
  - name: recordedLabels
    expression: oldObject.metadata.?annotations[?'hnc.x-k8s.io/managed-labels'].orValue('').split(',')
  - name: unmarksNamespace
    expression: |-
      variables.resource == '/namespaces' && variables.edits &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?labels.orValue({}).all(key, oldObject.metadata.?labels[?key] == object.metadata.?labels[?key]) &&
      object.metadata.?annotations.orValue({}).all(key, oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
      oldObject.metadata.?labels.orValue({}).all(key,
        object.metadata.?labels[?key].hasValue() || key.contains('hnc.x-k8s.io/') || key in variables.recordedLabels) &&
      oldObject.metadata.?annotations.orValue({}).all(key,
        object.metadata.?annotations[?key].hasValue() || key.contains('hnc.x-k8s.io/'))
  # Events about cluster-scoped objects are kept in the default namespace.
  - name: writesEvent
    expression: |-
      variables.resource in ['/events', 'events.k8s.io/events'] && (variables.home || request.namespace == 'default')
  - name: writesOwnState
    expression: |-
      variables.home && (
        {{- if eq .Values.certificates.mode "selfSigned" }}
        variables.resource == '/secrets' && variables.name == 'hnc-webhook-ca' && object != null && object.type == 'Opaque' ||
        {{- end }}
        variables.resource == 'coordination.k8s.io/leases' && variables.name == {{ toJson .Values.manager.leaderElection.id }} ||
        variables.resource == '/configmaps' && variables.name.startsWith('hnc-') && variables.name != 'hnc-chart-addons')
  validations:
  - expression: variables.writesOwnState || variables.writesEvent || variables.releasesOurObject || variables.unmarksNamespace
    reason: Forbidden
    message: >-
      Espalier's manager may not write in an excluded namespace. To have it managed, take it out of the chart values
      hncExcludeNamespaces and excludedNamespaceRegex.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-fence
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-manager-fence
  validationActions: [Deny]
---
# Deletions have a policy of their own, which ignores errors. The API server cannot match a policy in a namespace that
# was removed by force, and nobody could delete what is left there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-fence-deletion
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
      {{- if $pattern }}
      - {key: kubernetes.io/metadata.name, operator: Exists}
      {{- else }}
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ $excluded }}}
      {{- end }}
    resourceRules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [DELETE], scope: Namespaced}
  matchConditions:
  - name: by-the-manager
    expression: |-
      request.userInfo.username == {{ include "espalier.managerUser" . | toJson }}
  validations:
  - expression: |-
      !(request.namespace in {{ $excluded }}{{ with $pattern }} || request.namespace.matches({{ printf "^(?:%s)$" . | toJson }}){{ end }})
    reason: Forbidden
    message: >-
      Espalier's manager may not write in an excluded namespace. To have it managed, take it out of the chart values
      hncExcludeNamespaces and excludedNamespaceRegex.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-fence-deletion
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-manager-fence-deletion
  validationActions: [Deny]
---
# Whoever may rewrite a mutating webhook can rewrite anybody's requests. The manager needs only its CA bundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-bundle-only
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
    - {apiGroups: [admissionregistration.k8s.io], apiVersions: ["*"], resources: [mutatingwebhookconfigurations], operations: [UPDATE], scope: Cluster}
  matchConditions:
  - name: by-the-manager
    expression: |-
      request.userInfo.username == {{ include "espalier.managerUser" . | toJson }}
  validations:
  - expression: |-
      object.?webhooks.orValue([]).all(hook, oldObject.webhooks.exists(old,
        hook.name == old.name && hook.?rules == old.?rules &&
        hook.clientConfig.?service == old.clientConfig.?service && hook.clientConfig.?url == old.clientConfig.?url))
    reason: Forbidden
    message: Espalier's manager may not change what a mutating webhook matches or calls. Change the chart instead.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-bundle-only
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-manager-bundle-only
  validationActions: [Deny]
---
# The manager makes and deletes the chart's Addons. RBAC cannot tell them from those that users wrote.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-chart-addons-only
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
    - {apiGroups: [hnc.x-k8s.io], apiVersions: ["*"], resources: [addons], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
  matchConditions:
  - name: by-the-managers-account
    expression: |-
      request.userInfo.username == {{ include "espalier.managerUser" . | toJson }} && 'system:serviceaccounts' in request.userInfo.groups
  validations:
  - expression: |-
      (oldObject == null ? object : oldObject).metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'espalier'
    reason: Forbidden
    message: Espalier's manager may write only the Addons of its chart. Write this one as yourself.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-chart-addons-only
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-manager-chart-addons-only
  validationActions: [Deny]
