# The environments of the team returns. An admin of the team applies this file with kubectl hns apply.

# Production cannot be deleted until its protection is lifted.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: returns-prod, namespace: returns}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: returns-prod}
spec:
  parent: returns
  deletionProtection: true
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: returns-prod}
spec:
  hard:
    requests.cpu: "4"
---
# Developers may change what runs in staging.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: returns-staging, namespace: returns}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developers, namespace: returns-staging}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: returns-devs}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: returns-staging}
spec:
  hard:
    requests.cpu: "1"
---
# Each subnamespace below this one expires after three days at most, and all share one budget.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: returns-previews, namespace: returns}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: returns-previews}
spec:
  parent: returns
  subnamespaces: {maxTTL: 3d}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: returns-previews}
spec:
  hard:
    requests.cpu: "1"
    count/subnamespaceanchors.hnc.x-k8s.io: "10"
---
# The CI account makes previews and deploys into them.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ci, namespace: returns-previews}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: previews, namespace: returns-previews}
rules:
- {apiGroups: [hnc.x-k8s.io], resources: [subnamespaceanchors], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci-previews, namespace: returns-previews}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: previews}
subjects:
- {kind: ServiceAccount, name: ci, namespace: returns-previews}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci-deploys, namespace: returns-previews}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {kind: ServiceAccount, name: ci, namespace: returns-previews}
