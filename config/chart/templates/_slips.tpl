{{/* Refuses the values that no replica could start with, and prints a warning for each that is valid but probably a slip. */}}
{{- define "espalier.slips" -}}
{{- range $name := list "excludedNamespaceRegex" "includedNamespaceRegex" "managedNamespaceLabels" "managedNamespaceAnnotations" }}
{{- range $pattern := ternary (get $.Values $name) (list (get $.Values $name)) (kindIs "slice" (get $.Values $name)) | compact }}
{{- /* A pattern that does not compile matches nothing, not even with the empty text as an alternative. */}}
{{- if not (regexMatch (print $pattern "|") "") }}
{{- fail (printf "%s: %q is not a regular expression; write one such as team-.*" $name $pattern) }}
{{- else if regexMatch "(^|[^\\\\])[-/a-z0-9]\\*" $pattern }}

WARNING: {{ $name }}: in {{ quote $pattern }}, * repeats only what stands before it. Write .* for any text.
{{- end }}
{{- end }}
{{- end }}
{{- range $name := list "unpropagatedLabels" "unpropagatedAnnotations" "hncExcludeNamespaces" }}
{{- range get $.Values $name | default list }}
{{- if contains "*" . }}

WARNING: {{ $name }}: {{ quote . }} matches nothing. List each name in full.
{{- end }}
{{- end }}
{{- end }}
{{- range .Values.manager.resources }}
{{- if and (kindIs "map" .) (hasSuffix "m" (toString .memory)) }}
{{- fail (printf "manager.resources: the memory %s is in thousandths of a byte; write Mi" .memory) }}
{{- end }}
{{- end }}
{{- range $name, $values := .Values.addons }}
{{- if and $values (not (hasKey $values "enabled")) }}

WARNING: addons.{{ $name }} is not installed. Add enabled: true.
{{- end }}
{{- end }}
{{- range $name, $spec := include "espalier.addonSpecs" (list . "addons") | fromJson }}
{{- $targets := $spec.targets | default dict }}
{{- if and $targets.subtrees (hasKey $targets "namespaceSelector") (not $targets.namespaceSelector) }}

WARNING: addons.{{ $name }} targets every namespace, and not only those in subtrees. Set targets.namespaceSelector to null.
{{- end }}
{{- end }}
{{- end }}
