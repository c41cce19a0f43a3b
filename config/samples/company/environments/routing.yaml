# The environments of the team routing. An admin of the team applies this file with kubectl hns apply.

# Production cannot be deleted until its protection is lifted.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: routing-prod, namespace: routing}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: routing-prod}
spec:
  parent: routing
  deletionProtection: true
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: routing-prod}
spec:
  hard:
    requests.cpu: "4"
---
# Developers may change what runs in staging.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: routing-staging, namespace: routing}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developers, namespace: routing-staging}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: routing-devs}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: routing-staging}
spec:
  hard:
    requests.cpu: "2"
---
# Each subnamespace below this one expires after three days at most, and all share one budget.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: routing-previews, namespace: routing}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: routing-previews}
spec:
  parent: routing
  subnamespaces: {maxTTL: 3d}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: routing-previews}
spec:
  hard:
    requests.cpu: "2"
    count/subnamespaceanchors.hnc.x-k8s.io: "10"
---
# The CI account makes previews and deploys into them.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ci, namespace: routing-previews}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: previews, namespace: routing-previews}
rules:
- {apiGroups: [hnc.x-k8s.io], resources: [subnamespaceanchors], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci-previews, namespace: routing-previews}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: previews}
subjects:
- {kind: ServiceAccount, name: ci, namespace: routing-previews}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci-deploys, namespace: routing-previews}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {kind: ServiceAccount, name: ci, namespace: routing-previews}
