{{/* The spec of each add-on that the values switch on, by name, as JSON. Takes (list $ folder), where folder holds the shipped ones. */}}
{{- define "espalier.addonSpecs" -}}
{{- $root := index . 0 }}
{{- $folder := index . 1 }}
{{- $specs := dict }}
{{- range $name, $values := $root.Values.addons }}
{{- if $values.enabled }}
{{- $shipped := $root.Files.Get (printf "files/%s/%s.yaml" $folder $name) | default ($root.Files.Get (printf "files/addons/%s.yaml" $name)) | fromYaml }}
{{- $own := omit $values "enabled" }}
{{- if not (or $shipped $own.rules $own.objects $own.namespaceLabels) }}
{{- $names := list }}
{{- range $path, $_ := $root.Files.Glob "files/addons/*.yaml" }}{{ $names = append $names (base $path | trimSuffix ".yaml") }}{{ end }}
{{- fail (printf "addons.%s: the chart ships no such add-on; choose one of %s, or give rules, objects or namespaceLabels of your own" $name (join ", " $names)) }}
{{- end }}
{{- $spec := $shipped.spec | default dict }}
{{- include "espalier.mergeAddon" (list $spec $own) }}
{{- $_ := set $specs $name $spec }}
{{- end }}
{{- end }}
{{- toJson $specs }}
{{- end }}

{{- /* Merges the second map into the first as Helm merges values: maps key by key, anything else whole, and null removes. */}}
{{- define "espalier.mergeAddon" }}
{{- $into := index . 0 }}
{{- range $key, $value := index . 1 }}
{{- if kindIs "invalid" $value }}
{{- $_ := unset $into $key }}
{{- else if and (kindIs "map" $value) $value (kindIs "map" (get $into $key)) }}
{{- include "espalier.mergeAddon" (list (get $into $key) $value) }}
{{- else }}
{{- $_ := set $into $key $value }}
{{- end }}
{{- end }}
{{- end }}
