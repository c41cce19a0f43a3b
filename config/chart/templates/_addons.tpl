{{/* The spec of each add-on that the values switch on, by name, as JSON. Takes (list $ folder), where folder holds the shipped ones. */}}
{{- define "espalier.addonSpecs" -}}
{{- $root := index . 0 }}
{{- $folder := index . 1 }}
{{- $specs := dict }}
{{- range $name, $values := $root.Values.addons }}
{{- if $values.enabled }}
{{- $shipped := $root.Files.Get (printf "files/%s/%s.yaml" $folder $name) | default ($root.Files.Get (printf "files/addons/%s.yaml" $name)) | fromYaml }}
{{- $own := omit $values "enabled" "level" "subtreeLevels" "teamLevel" }}
{{- if not (or $shipped $own.rules $own.objects $own.namespaceLabels $own.copyFromHome) }}
{{- $names := list }}
{{- range $path, $_ := $root.Files.Glob "files/addons/*.yaml" }}{{ $names = append $names (base $path | trimSuffix ".yaml") }}{{ end }}
{{- fail (printf "addons.%s: the chart ships no such add-on; choose one of %s, or give rules, objects, copyFromHome or namespaceLabels of your own" $name (join ", " $names)) }}
{{- end }}
{{- $spec := $shipped.spec | default dict }}
{{- include "espalier.mergeAddon" (list $spec $own) }}
{{- if or (hasKey $values "level") (hasKey $values "subtreeLevels") }}
{{- include "espalier.podSecurityLevels" (list $name $spec $values) }}
{{- end }}
{{- if $values.teamLevel }}
{{- if ne $name "network-isolation-by-team" }}
{{- fail (printf "addons.%s: only network-isolation-by-team takes teamLevel; enable that add-on to isolate teams, or write $(ROOT+%d) in your own objects" $name (int $values.teamLevel)) }}
{{- end }}
{{- $spec = toJson $spec | replace "$(ROOT+1)" (printf "$(ROOT+%d)" (int $values.teamLevel)) | fromJson }}
{{- end }}
{{- if eq $folder "release-1" }}
{{- $_ := unset $spec "subtreeLabels" }}
{{- end }}
{{- $_ := set $specs $name $spec }}
{{- end }}
{{- end }}
{{- toJson $specs }}
{{- end }}

{{- /* Writes level and subtreeLevels into the spec's labels. Takes (list name spec values). */}}
{{- define "espalier.podSecurityLevels" }}
{{- $name := index . 0 }}
{{- $spec := index . 1 }}
{{- $values := index . 2 }}
{{- $key := "pod-security.kubernetes.io/enforce" }}
{{- $levels := list "privileged" "baseline" "restricted" }}
{{- if ne $name "pod-security" }}
{{- fail (printf "addons.%s: only pod-security takes level and subtreeLevels; use namespaceLabels and subtreeLabels here" $name) }}
{{- end }}
{{- if not (kindIs "invalid" $values.level) }}
{{- if not (has $values.level $levels) }}
{{- fail (printf "addons.pod-security.level: %s is not a level; use privileged, baseline or restricted" (toJson $values.level)) }}
{{- end }}
{{- if ne (get ($values.namespaceLabels | default dict) $key | default $values.level | toString) $values.level }}
{{- fail (printf "addons.pod-security: level and the label %s in namespaceLabels disagree; remove one" $key) }}
{{- end }}
{{- include "espalier.mergeAddon" (list $spec (dict "namespaceLabels" (dict $key $values.level))) }}
{{- end }}
{{- range $subtree, $level := $values.subtreeLevels }}
{{- $path := printf "addons.pod-security.subtreeLevels.%s" $subtree }}
{{- if kindIs "invalid" $level }}
{{- else if not (regexMatch "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$" $subtree) }}
{{- fail (printf "%s: that is not a namespace's name; name the top of the subtree in full, with no pattern" $path) }}
{{- else if not (has $level $levels) }}
{{- fail (printf "%s: %s is not a level; use privileged, baseline or restricted" $path (toJson $level)) }}
{{- else if has $subtree (($spec.targets | default dict).exclude | default list) }}
{{- fail (printf "%s: the subtree is also in targets.exclude, so it would get no level; remove it from one of the two" $path) }}
{{- else if not (has (get ($spec.namespaceLabels | default dict) $key) $levels) }}
{{- fail (printf "%s: the other namespaces would have no level; set addons.pod-security.level" $path) }}
{{- else }}
{{- include "espalier.mergeAddon" (list $spec (dict "subtreeLabels" (dict $subtree (dict $key $level)))) }}
{{- end }}
{{- end }}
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
