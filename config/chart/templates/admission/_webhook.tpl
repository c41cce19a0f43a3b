{{/* What every webhook entry has. Takes (list $ path). The manager maintains caBundle. */}}
{{- define "espalier.webhookClient" -}}
{{- $root := index . 0 -}}
admissionReviewVersions: [v1]
sideEffects: None
clientConfig:
  service:
    name: hnc-webhook-service
    namespace: {{ include "espalier.namespace" $root | quote }}
    path: {{ index . 1 }}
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

{{- define "espalier.managedOnly" -}}
namespaceSelector:
  matchLabels:
    hnc.x-k8s.io/included-namespace: "true"
{{- end }}

{{/* CEL for whether the scope values take in the Namespace being written. Where in doubt it says yes. */}}
{{- define "espalier.inScope" -}}
{{- $terms := list (printf "!(request.name in %s)" (include "espalier.excludedNamespaces" .)) }}
{{- with .Values.includedNamespaceRegex }}
{{- $terms = append $terms (printf "request.name.matches(%s)" (printf "^(?:%s)$" . | toJson)) }}
{{- end }}
{{- with .Values.excludedNamespaceRegex }}
{{- $terms = append $terms (printf "!request.name.matches(%s)" (printf "^(?:%s)$" . | toJson)) }}
{{- end }}
{{- range regexFindAll "[^,(]+(\\([^)]*\\))?" .Values.namespaceSelector -1 }}
{{- $term := trim . }}
{{- $words := regexFindAll "[A-Za-z0-9._/-]+" $term -1 }}
{{- $label := printf "object.metadata.?labels[?%s]" (first $words | toJson) }}
{{- $test := "true" }}
{{- if eq (len $words) 1 }}
{{- if not (contains "=" $term) }}{{ $test = printf "%s%s.hasValue()" (ternary "!" "" (hasPrefix "!" $term)) $label }}{{ end }}
{{- else if contains "=" $term }}
{{- $test = printf "%s.orValue('') %s %s" $label (ternary "!=" "==" (contains "!=" $term)) (last $words | toJson) }}
{{- else if regexMatch "\\s(not)?in\\s*\\(\\s*[^\\s,)]+(\\s*,\\s*[^\\s,)]+)*\\s*\\)$" $term }}
{{- $test = printf "%s(%s.orValue('') in %s)" (ternary "!" "" (eq (index $words 1) "notin")) $label (slice $words 2 | toJson) }}
{{- end }}
{{- /* One that was managed where it came from may be so by its place in a tree. */}}
{{- $terms = append $terms (printf "(%s || joining)" $test) }}
{{- end }}
{{- printf "[oldObject != null || object.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue() || object.metadata.?annotations[?'hnc.x-k8s.io/subnamespace-of'].hasValue()].all(joining, %s)" (join " && " $terms) }}
{{- end }}
