{{- if not .Values.manager.noWebhooks }}
# Every signed-in user may ask which namespaces are hers. The policy keeps her from storing anything, even with no webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-reviews
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
    - {apiGroups: [hnc.x-k8s.io], apiVersions: ["*"], resources: [selfnamespacereviews], operations: [CREATE], scope: Cluster}
  validations:
  - expression: request.?dryRun.orValue(false)
    reason: Forbidden
    message: a SelfNamespaceReview is never stored, so send it as a dry run, with --dry-run=server or dryRun=All
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-reviews
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-reviews
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-reviewer
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [selfnamespacereviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-reviewer
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-reviewer}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
