{{- if .Values.flowSchemas.enabled }}
{{- $namespace := include "espalier.namespace" . }}
{{- $subject := dict "kind" "ServiceAccount" "serviceAccount" (dict "namespace" $namespace "name" .Values.serviceAccount.name) }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: hnc-leader-election
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects: [{{ toJson $subject }}]
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, create, update]
      namespaces: [{{ $namespace | quote }}]
---
# What a user's request waits for: access reviews, live reads of the tree, and quota records.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: hnc-admission
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects: [{{ toJson $subject }}]
    resourceRules:
    - apiGroups: [authorization.k8s.io]
      resources: [subjectaccessreviews]
      verbs: [create]
      clusterScope: true
      {{- /* Left out, it is stored as null, which conflicts with the same manifest from another field manager. */}}
      namespaces: ["*"]
    - apiGroups: ["", hnc.x-k8s.io]
      resources: [namespaces, hierarchyconfigurations, subnamespaceanchors]
      verbs: [get]
      clusterScope: true
      namespaces: ["*"]
    - apiGroups: [""]
      resources: [configmaps]
      verbs: [get, create, update, patch]
      namespaces: [{{ $namespace | quote }}]
{{- end }}
