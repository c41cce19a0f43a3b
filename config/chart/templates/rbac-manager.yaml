{{- $project := "field.cattle.io/projectId" }}
{{- $setsProject := false }}
{{- range concat (.Values.managedNamespaceLabels | default list) (.Values.managedNamespaceAnnotations | default list) }}
{{- $setsProject = or $setsProject (regexMatch (printf "^(?:%s)$" .) $project) }}
{{- end }}
{{- range include "espalier.addonSpecs" (list . "addons") | fromJson }}
{{- $setsProject = or $setsProject (hasKey (.namespaceLabels | default dict) $project) }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-manager-role
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hncconfigurations, hierarchicalresourcequotas, addons]
  verbs: [get, list, watch, patch]
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations/status, subnamespaceanchors/status, hncconfigurations/status, hierarchicalresourcequotas/status, addons/status]
  verbs: [patch]
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, hncconfigurations]
  verbs: [create]
- apiGroups: [hnc.x-k8s.io]
  resources: [subnamespaceanchors, hierarchyconfigurations]
  verbs: [delete]
# For the add-ons in the values. The policy hnc-manager-chart-addons-only keeps it from the others.
- apiGroups: [hnc.x-k8s.io]
  resources: [addons]
  verbs: [create, delete]
- apiGroups: [""]
  resources: [configmaps, secrets, serviceaccounts, limitranges, resourcequotas]
  verbs: [get, list, watch, create, update, patch, delete]
# To count anchors until kube-controller-manager has met their CRD.
- apiGroups: [""]
  resources: [resourcequotas/status]
  verbs: [patch]
{{- if .Values.hrq.enabled }}
# To compare a quota's usage with the objects that it is charged for.
- apiGroups: [""]
  resources: [pods, services, persistentvolumeclaims]
  verbs: [list]
{{- end }}
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, list, watch, create, update, patch, delete]
# A copied Role or RoleBinding may grant rights that the manager does not hold.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [escalate, bind]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  verbs: [get, bind]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, create, patch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [hnc-validating-webhook-configuration]
  verbs: [get, list, watch, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [hnc-mutating-webhook-configuration]
  verbs: [get, list, watch, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicybindings]
  resourceNames: [hnc-copies, hnc-copies-edits, hnc-addon-objects, hnc-addon-objects-edits]
  verbs: [get, list, watch, patch]
# Rancher's webhook asks for updatepsa from whoever sets a Pod Security label, and for manage-namespaces from whoever puts
# a namespace into a project. The second is granted only if the values have the manager set that key.
- apiGroups: [management.cattle.io]
  resources: [projects]
  verbs: [updatepsa{{ if $setsProject }}, manage-namespaces{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-manager-rolebinding
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-manager-role}
subjects:
{{ include "espalier.managerSubject" . }}
---
# Further kinds: Kubernetes fills in the rules from every ClusterRole with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-manager-grants
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      hnc.x-k8s.io/aggregate-to-manager: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-manager-grants
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-manager-grants}
subjects:
{{ include "espalier.managerSubject" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hnc-leader-election-role
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ .Values.manager.leaderElection.id | quote }}]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hnc-leader-election-rolebinding
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hnc-leader-election-role}
subjects:
{{ include "espalier.managerSubject" . }}
