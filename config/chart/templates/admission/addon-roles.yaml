{{- /* RBAC lets a tenant bind a Role whose rights she holds today. An add-on's Role can gain rights tomorrow. */}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-addon-roles
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [rbac.authorization.k8s.io]
      apiVersions: ["*"]
      resources: [rolebindings]
      operations: [CREATE]
      scope: Namespaced
    {{- include "espalier.managedOnly" . | nindent 4 }}
    {{- /* It spares each copy an evaluation, and hnc-copies keeps tenants from using the label. */}}
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/inherited-from, operator: DoesNotExist}
  matchConditions:
  {{- include "espalier.notManager" . | nindent 2 }}
  validations:
  - expression: >-
      object.roleRef.kind != 'Role' || !object.roleRef.name.startsWith('hnc-addon:') ||
      {{- include "espalier.isOperator" . | nindent 6 }}
    reason: Forbidden
    message: cannot bind a Role whose name starts with "hnc-addon:", which is for the add-on alone; bind a Role of your own
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-addon-roles
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  policyName: hnc-addon-roles
  validationActions: [Deny]
