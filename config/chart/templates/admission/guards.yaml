{{- /* One policy for each label that marks an object as ours. They run in the API server, so they hold during an outage. */}}
{{- $guards := list
  (dict "name" "hnc-copies" "label" "hnc.x-k8s.io/inherited-from" "resources" "*/*"
    "what" "'object propagated from namespace \"' + variables.origin + '\"'"
    "remedy" "'; change its source in that namespace instead'")
  (dict "name" "hnc-addon-objects" "label" "hnc.x-k8s.io/addon" "resources" "*/*"
    "what" "'object placed by add-on \"' + variables.origin + '\"'"
    "remedy" "'; ask an operator to change that Addon instead'")
}}
{{- if .Values.hrq.enabled }}
{{- $guards = append $guards (dict "name" "hnc-backing-quotas" "label" "hnc.x-k8s.io/hrq" "resources" "resourcequotas/*" "quota" true
    "what" "'a ResourceQuota that backs hierarchical quotas'"
    "remedy" "'; change the HierarchicalResourceQuota instead'") }}
{{- end }}
{{- /* Deletions have a policy of their own, which ignores errors. The API server cannot match a policy in a namespace that
was removed by force, and nobody could delete what is left there. No input of a tenant's can make that policy fail. */}}
{{- range $guard := $guards }}
{{- range $deletion := list false true }}
{{- with $guard }}
{{- $name := print .name (ternary "" "-edits" $deletion) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "espalier.labels" $ | nindent 4 }}
spec:
  failurePolicy: {{ ternary "Ignore" "Fail" $deletion }}
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [{{ ternary "*" "" (eq .resources "*/*") | quote }}]
      apiVersions: ["*"]
      resources: [{{ .resources | quote }}]
      operations: [{{ ternary "DELETE" "CREATE, UPDATE" $deletion }}]
      scope: Namespaced
    {{- /* A forged backing quota would count against a tree from anywhere. */}}
    {{- if and .quota (not $deletion) }}
    namespaceSelector: {}
    {{- else }}
    {{- include "espalier.managedOnly" $ | nindent 4 }}
    {{- end }}
    objectSelector:
      matchExpressions:
      - {key: {{ .label }}, operator: Exists}
  matchConditions:
  {{- include "espalier.notManager" $ | nindent 2 }}
  {{- if .quota }}
  - name: not-a-charge
    expression: request.userInfo.username != 'system:apiserver'
  {{- end }}
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'{{ .label }}'].orValue('')
  - name: operator
    expression: >-
      {{- include "espalier.isOperator" $ | nindent 6 }}
  {{- if $deletion }}
  # The namespace controller has this right, whatever name it runs under. So has the garbage collector, which tenants can aim.
  - name: emptiesNamespaces
    expression: >-
      request.userInfo.username != 'system:serviceaccount:kube-system:generic-garbage-collector' &&
      authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
  # The namespace controller does not wait for pods before Kubernetes 1.33, nor after an error. So its first attempt is refused.
  # It then reports what failed and what is left, and its next attempt is admitted if neither includes pods.
  - name: protectsPods
    expression: >-
      request.kind.kind.endsWith('NetworkPolicy') && [dyn(namespaceObject).?status.?conditions.orValue([])].exists(conditions,
      !conditions.exists(c, c.type == 'NamespaceDeletionContentFailure' && c.status == 'True') ||
      conditions.exists(c, c.?message.orValue('').matches(' pods[.] has |failed to delete pods |/pods[\"?]')))
  validations:
  - expression: >-
      has(namespaceObject.metadata.deletionTimestamp) && (variables.emptiesNamespaces && !variables.protectsPods || variables.operator) ||
      has(namespaceObject.metadata.annotations) && 'hnc.x-k8s.io/halted' in namespaceObject.metadata.annotations && variables.operator
    reason: Forbidden
    messageExpression: {{ printf "'cannot delete ' + %s + %s" .what .remedy | toJson }}
  {{- else }}
  # The next four say what others may write. The manager's table of kinds keeps the same.
  - name: account
    expression: request.kind.kind == 'ServiceAccount' && request.kind.group == ''
  - name: free
    expression: "['metadata', 'status'] + (variables.account ? ['secrets', 'imagePullSecrets'] : [])"
  - name: freeLabels
    expression: {{ toJson ($.Values.unpropagatedLabels | default list) | toJson }}
  - name: freeAnnotations
    expression: >-
      {{ toJson ($.Values.unpropagatedAnnotations | default list) }} + {
      'serviceaccounts.': ['openshift.io/internal-registry-pull-secret-ref'],
      'services.': ['cloud.google.com/neg-status'],
      'deployments.apps': ['deployment.kubernetes.io/revision'],
      'daemonsets.apps': ['deprecated.daemonset.template.generation']
      }[?(request.resource.resource + '.' + request.resource.group)].orValue([])
  validations:
  - expression: request.operation != 'CREATE' || variables.operator
    reason: Forbidden
    message: cannot create objects with the label "{{ .label }}", which marks Espalier's own; leave the label out
  - expression: >-
      request.operation != 'UPDATE' ||
      object.metadata.?labels[?'{{ .label }}'] == oldObject.metadata.?labels[?'{{ .label }}']
    reason: Forbidden
    message: cannot modify the label "{{ .label }}", which marks Espalier's own objects; leave it as it is
  # An operator who restores with kubectl apply adds its annotation to an object that is already back.
  - expression: >-
      request.operation != 'UPDATE' ||
      [dyn(object), dyn(oldObject)].all(version,
      version.metadata.?labels.orValue({}).all(key,
      object.metadata.?labels[?key] == oldObject.metadata.?labels[?key] || key in variables.freeLabels && !key.contains('hnc.x-k8s.io/')) &&
      version.all(key, key in variables.free || dyn(object)[?key] == dyn(oldObject)[?key]) &&
      version.metadata.?annotations.orValue({}).all(key,
      object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key] || key in variables.freeAnnotations && !key.contains('hnc.x-k8s.io/') ||
      key == 'kubectl.kubernetes.io/last-applied-configuration' && variables.operator))
    reason: Forbidden
    messageExpression: {{ printf "'cannot modify ' + %s + %s" .what .remedy | toJson }}
  # OpenShift adds the account's own token, which is named after the account.
  - expression: >-
      request.operation != 'UPDATE' || !variables.account ||
      [[dyn(object), dyn(oldObject)].map(version, version.?imagePullSecrets.orValue([]).map(secret, secret.?name.orValue('')).filter(name,
      !name.matches('-(dockercfg|token)-([a-z0-9]{5}|[a-z]{0,3}[0-9]{1,2})$') || !(size(request.name) > 32 ? name.startsWith(request.name.substring(0, 32)) :
      name.startsWith(request.name + '-dockercfg-') || name.startsWith(request.name + '-token-'))))].all(lists, lists[0] == lists[1])
    reason: Forbidden
    messageExpression: {{ printf "'cannot modify ' + %s + %s" .what .remedy | toJson }}
  # The manager reads managedFields to tell its own fields from those that a webhook or the API server added.
  - expression: >-
      request.operation != 'UPDATE' || object.metadata.?managedFields == oldObject.metadata.?managedFields ||
      [oldObject.metadata.?managedFields.orValue([]), object.metadata.?managedFields.orValue([])].all(entries,
      entries.all(entry, entry.?fieldsV1.orValue({}).all(key,
      key.substring(2) in variables.free && (key != 'f:metadata' || entry.?manager.orValue('') != 'espalier') ||
      [oldObject, object].all(version, version.metadata.?managedFields.orValue([]).exists(other,
      other.?manager == entry.?manager && other.?fieldsV1[?key] == entry.fieldsV1[?key] &&
      (entry.?manager.orValue('') != 'espalier' || other.?time == entry.?time)))))) &&
      has(oldObject.metadata.managedFields) || variables.operator
    reason: Forbidden
    messageExpression: {{ printf "'cannot change who manages the fields of ' + %s + '; leave managedFields as they are'" .what | toJson }}
  {{- if .quota }}
  - expression: >-
      request.operation != 'UPDATE' || object.?status == oldObject.?status ||
      request.userInfo.username in ['system:serviceaccount:kube-system:resourcequota-controller', 'system:kube-controller-manager'] ||
      variables.operator
    reason: Forbidden
    message: cannot modify the status of a ResourceQuota that backs hierarchical quotas; Kubernetes counts the usage itself
  {{- end }}
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "espalier.labels" $ | nindent 4 }}
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
{{- end }}
