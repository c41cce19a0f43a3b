{{- /*
Helm cannot install an object in the release that brings its CRD, except as a hook. So an Addon starts as a hook
that bears the release's marks, and the next upgrade adopts it. spec.enabled is never rendered: it is left to
whoever switches the add-on off, and no upgrade switches it back on.
*/}}
{{- $served := .Capabilities.APIVersions.Has "hnc.x-k8s.io/v1alpha2/Addon" }}
{{- $marks := dict "meta.helm.sh/release-name" .Release.Name "meta.helm.sh/release-namespace" .Release.Namespace }}
{{- $specs := dict }}
{{- $hooks := dict }}

{{- /* Helm does not remove a hook that is no longer wanted. Adopted with an empty spec, it places nothing, and goes with the next upgrade. */}}
{{- if $served }}
{{- range (lookup "hnc.x-k8s.io/v1alpha2" "Addon" "" "").items }}
{{- $annotations := .metadata.annotations | default dict }}
{{- if and (hasKey $annotations "helm.sh/hook") (deepEqual (pick $annotations "meta.helm.sh/release-name" "meta.helm.sh/release-namespace") $marks) }}
{{- $_ := set $specs .metadata.name (dict "targets" (dict "subtrees" list)) }}
{{- $_ = set $hooks .metadata.name $annotations }}
{{- end }}
{{- end }}
{{- end }}

{{- range $name, $values := .Values.addons }}
{{- if $values.enabled }}
{{- $shipped := $.Files.Get (printf "files/addons/%s.yaml" $name) | fromYaml }}
{{- $own := omit $values "enabled" }}
{{- if not (or $shipped $own.rules $own.objects $own.namespaceLabels) }}
{{- $names := list }}
{{- range $path, $_ := $.Files.Glob "files/addons/*.yaml" }}{{ $names = append $names (base $path | trimSuffix ".yaml") }}{{ end }}
{{- fail (printf "addons.%s: the chart ships no such add-on; choose one of %s, or give rules, objects or namespaceLabels of your own" $name (join ", " $names)) }}
{{- end }}
{{- $spec := $shipped.spec | default dict }}
{{- include "espalier.mergeAddon" (list $spec $own) }}
{{- $_ := set $specs $name $spec }}
{{- end }}
{{- end }}

{{- range $name, $spec := $specs }}
{{- $digest := toJson $spec | sha256sum }}
{{- $hook := get $hooks $name | default dict }}
{{- $adopting := eq (get $hook "hnc.x-k8s.io/hook-revision") (sub $.Release.Revision 1 | toString) }}
{{- if and $adopting (hasPrefix "v3." $.Capabilities.HelmVersion.Version) (ne (get $hook "hnc.x-k8s.io/hook-spec") $digest) }}
{{- fail (printf "addons.%s: this upgrade adopts the Addon, and Helm 3 would drop the change to it; first upgrade once with the installed chart and --reuse-values, or use Helm 4" $name) }}
{{- end }}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "espalier.labels" $ | nindent 4 }}
    app.kubernetes.io/managed-by: {{ $.Release.Service }}
  {{- if not $served }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    hnc.x-k8s.io/hook-revision: {{ $.Release.Revision | quote }}
    hnc.x-k8s.io/hook-spec: {{ $digest | quote }}
    {{- toYaml $marks | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml $spec | nindent 2 }}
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
