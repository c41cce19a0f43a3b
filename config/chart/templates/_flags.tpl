{{/* The manager's flags, as a YAML list. Each is quoted whole, since patterns may hold any character. */}}
{{- define "espalier.flags" -}}
{{- $manager := .Values.manager }}
{{- $certs := .Values.certificates }}
{{- $flags := dict
  "namespace" (include "espalier.namespace" .)
  "service-account" .Values.serviceAccount.name
  "excluded-namespace" (include "espalier.excludedNamespaces" . | fromJsonArray)
  "excluded-namespace-regex" .Values.excludedNamespaceRegex
  "included-namespace-regex" .Values.includedNamespaceRegex
  "namespace-selector" .Values.namespaceSelector
  "managed-namespace-label" .Values.managedNamespaceLabels
  "managed-namespace-annotation" .Values.managedNamespaceAnnotations
  "unpropagated-label" .Values.unpropagatedLabels
  "unpropagated-annotation" .Values.unpropagatedAnnotations
  "nopropagation-label" .Values.noPropagationLabels
  "restore-grace" .Values.restoreGrace
  "enable-hrq" (toString .Values.hrq.enabled)
  "hrq-sync-interval" .Values.hrq.syncInterval
  "webhook-server-host" $manager.webhookHost
  "webhook-server-port" (int $manager.ports.webhook)
  "metrics-addr" (printf ":%d" (int $manager.ports.metrics))
  "enable-namespace-info" (include "espalier.namespaceInfo" .)
  "health-probe-bind-address" (printf ":%d" (int $manager.ports.health))
  "pprof-bind-address" $manager.pprofAddress
  "debug-logs" $manager.debugLogs
  "no-webhooks" $manager.noWebhooks
  "webhooks-only" $manager.webhooksOnly
  "enable-leader-election" (toString $manager.leaderElection.enabled)
  "leader-election-id" $manager.leaderElection.id
  "leader-election-lease-duration" $manager.leaderElection.leaseDuration
  "shutdown-delay" $manager.shutdownDelay
  "ca-overlap" $certs.caOverlap
}}
{{- $byMode := dict
  "selfSigned" (dict "cert-duration" $certs.duration "ca-duration" $certs.caDuration "cert-renew-before" $certs.renewBefore)
  "secret" (dict "cert-secret-name" $certs.secretName "inject-ca" (toString $certs.injectCA))
  "certManager" (dict "cert-secret-name" "webhook-server-cert" "inject-ca" "false")
  "files" (dict "cert-dir" $certs.dir "inject-ca" (toString $certs.injectCA))
}}
{{- range $name, $given := merge $flags (get $byMode $certs.mode) }}
{{- range ternary $given (list $given) (kindIs "slice" $given) | compact }}
- {{ printf "--%s=%v" $name . | toJson }}
{{- end }}
{{- end }}
{{- range $manager.extraArgs }}
- {{ toJson . }}
{{- end }}
{{- end }}
