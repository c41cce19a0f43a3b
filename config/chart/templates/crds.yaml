{{- /* Templates, since Helm never upgrades a crds folder. Kept on uninstall, since the trees are stored in them. */}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $ours := dict "labels" (include "espalier.labels" $ | fromYaml) "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ merge $crd (dict "metadata" $ours) | toYaml }}
{{- end }}
