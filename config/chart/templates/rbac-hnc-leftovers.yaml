# kubectl apply prunes nothing, so these two of HNC's grants are emptied.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-admin-role
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-resourcelist
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-resourcelist}
subjects: []
