{{/* What every webhook entry has. Takes (list $ path), and "managedOnly" to leave out other namespaces. The manager maintains caBundle.
The null makes an apply remove the expressions that AKS added to an earlier install. */}}
{{- define "espalier.webhookClient" -}}
{{- $root := index . 0 -}}
admissionReviewVersions: [v1]
sideEffects: None
clientConfig:
  service:
    name: hnc-webhook-service
    namespace: {{ include "espalier.namespace" $root | quote }}
    path: {{ index . 1 }}
{{ ternary (include "espalier.managedOnly" $root) "namespaceSelector:" (has "managedOnly" (slice . 2)) }}
  matchExpressions: null
{{- end }}

{{/* A match condition that exempts the manager inside the API server, so that its writes cost no call. */}}
{{- define "espalier.notManager" -}}
- name: not-the-manager
  expression: {{ printf "request.userInfo.username != %s" (include "espalier.managerUser" . | toJson) | toJson }}
{{- end }}

{{/* A rule for one of our own resources. Takes (list resource operations).
The list is atomic, so a default that is left out would conflict in a server-side apply. */}}
{{- define "espalier.ownRule" -}}
rules:
- apiGroups: [hnc.x-k8s.io]
  apiVersions: [v1alpha2]
  resources: [{{ index . 0 }}]
  operations: [{{ index . 1 }}]
  scope: "*"
{{- end }}

{{/* A match condition that leaves out excluded namespaces. Unlike a namespaceSelector, it works where the namespace is gone. */}}
{{- define "espalier.inScopeOnly" -}}
- name: in-scope
  expression: {{ include "espalier.inScope" . | replace "request.name" "request.namespace" | toJson }}
{{- end }}

{{- define "espalier.managedOnly" -}}
namespaceSelector:
  matchLabels:
    hnc.x-k8s.io/included-namespace: "true"
{{- end }}

{{/* CEL for whether the requester is an operator.
The garbage collector may update anything, and any tenant can aim it with an owner reference, so it never is one. */}}
{{- define "espalier.isOperator" -}}
!(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
{{- end }}

{{/* CEL for whether the scope values admit the name of the Namespace being written.
Only the manager applies namespaceSelector, because a namespace that others name as their parent is managed whatever its labels. */}}
{{- define "espalier.inScope" -}}
{{- $terms := list (printf "!(request.name in %s)" (include "espalier.excludedNamespaces" .)) }}
{{- with .Values.includedNamespaceRegex }}
{{- $terms = append $terms (printf "request.name.matches(%s)" (printf "^(?:%s)$" . | toJson)) }}
{{- end }}
{{- with .Values.excludedNamespaceRegex }}
{{- $terms = append $terms (printf "!request.name.matches(%s)" (printf "^(?:%s)$" . | toJson)) }}
{{- end }}
{{- join " && " $terms }}
{{- end }}
