# The environments of the team checkout. An admin of the team applies this file with kubectl hns apply.

# Production cannot be deleted until its protection is lifted.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: checkout-prod, namespace: checkout}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: checkout-prod}
spec:
  parent: checkout
  deletionProtection: true
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: checkout-prod}
spec:
  hard:
    requests.cpu: "8"
---
# Developers may change what runs in staging.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: checkout-staging, namespace: checkout}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developers, namespace: checkout-staging}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: checkout-devs}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: checkout-staging}
spec:
  hard:
    requests.cpu: "2"
---
# Each subnamespace below this one expires after three days at most, and all share one budget.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: checkout-previews, namespace: checkout}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: checkout-previews}
spec:
  parent: checkout
  subnamespaces: {maxTTL: 3d}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: checkout-previews}
spec:
  hard:
    requests.cpu: "2"
    count/subnamespaceanchors.hnc.x-k8s.io: "10"
---
# The CI account makes previews and deploys into them.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ci, namespace: checkout-previews}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: previews, namespace: checkout-previews}
rules:
- {apiGroups: [hnc.x-k8s.io], resources: [subnamespaceanchors], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci-previews, namespace: checkout-previews}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: previews}
subjects:
- {kind: ServiceAccount, name: ci, namespace: checkout-previews}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci-deploys, namespace: checkout-previews}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {kind: ServiceAccount, name: ci, namespace: checkout-previews}
