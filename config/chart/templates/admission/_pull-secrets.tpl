{{/*
The mutating entry for ServiceAccounts. What it adds gets no field manager, so Helm and Flux meet no conflict.
A new namespace costs no call: the controller gives its default account the entries, before the anchor is Ready.
*/}}
{{- define "espalier.pullSecretWebhook" }}
- name: pull-secrets.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list . "/mutate-serviceaccounts" "managedOnly") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 2
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [serviceaccounts]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: may-change-the-entries
    expression: >-
      request.userInfo.username == {{ include "espalier.managerUser" . | toJson }}
      ? request.?options.?fieldManager.orValue('') == 'espalier-pull-secrets-webhook'
      : request.operation == 'CREATE'
      ? !(request.userInfo.username in ['system:serviceaccount:kube-system:service-account-controller', 'system:kube-controller-manager'])
      : object.?imagePullSecrets != oldObject.?imagePullSecrets ||
      [object, oldObject].exists(version, version.metadata.?annotations[?'hnc.x-k8s.io/added-pull-secrets'].hasValue())
{{- end }}
