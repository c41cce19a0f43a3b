{{/*
The entries for Addons. Only a new spec needs judging, so that metadata can change during an outage.
The upgrade from release 1 writes the chart's Addons while the replicas restart. For those the call fails open, provided that
the installer holds escalate and so has no rights to prove; the manager then reports a bad spec in the status.
An Addon with copyFromHome never fails open, because escalate does not waive the right to read its sources.
*/}}
{{- define "espalier.addonWebhooks" -}}
{{- $fromChart := "object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'espalier' && !object.?spec.?copyFromHome.hasValue() && authorizer.group('rbac.authorization.k8s.io').resource('roles').check('escalate').allowed()" }}
{{- range $name, $failurePolicy := dict "addons" "Fail" "chart.addons" "Ignore" }}
- name: {{ $name }}.hnc.x-k8s.io
  {{- include "espalier.webhookClient" (list $ "/validate-hnc-x-k8s-io-v1alpha2-addons") | nindent 2 }}
  failurePolicy: {{ $failurePolicy }}
  # Placing a new kind lists all its objects.
  timeoutSeconds: 30
  {{- include "espalier.ownRule" (list "addons" "CREATE, UPDATE") | nindent 2 }}
  matchConditions:
  {{- include "espalier.notManager" $ | nindent 2 }}
  - name: new-spec
    expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
  {{- if eq $failurePolicy "Fail" }}
  - name: not-from-the-chart
    expression: {{ printf "!(%s)" $fromChart | toJson }}
  {{- else }}
  - name: from-the-chart
    expression: {{ $fromChart | toJson }}
  {{- end }}
{{- end }}
{{- end }}
