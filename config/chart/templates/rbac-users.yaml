apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-admin
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hierarchicalresourcequotas]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-edit
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hierarchicalresourcequotas]
  verbs: [get, list, watch]
{{- if .Values.rbac.editorsWriteAnchors }}
- apiGroups: [hnc.x-k8s.io]
  resources: [subnamespaceanchors]
  verbs: [create, update, patch, delete, deletecollection]
{{- end }}
---
# Not Addons, whose objects may be Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-view
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hierarchicalresourcequotas, hncconfigurations]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-config-reader
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hncconfigurations]
  resourceNames: [config]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-config-reader
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-config-reader}
{{- if .Values.rbac.configReadableByAll }}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- else }}
# Emptied, not left out, since kubectl apply prunes nothing.
subjects: []
{{- end }}
