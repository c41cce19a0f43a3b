# The department logistics is a root. An operator applies this file.
apiVersion: v1
kind: Namespace
metadata: {name: logistics}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: logistics}
spec:
  labels:
  - {key: example.com/cost-centre, value: "2000"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: logistics-leads, namespace: logistics}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: logistics-leads}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: logistics}
spec:
  hard:
    requests.cpu: "16"
---
# Kubernetes refuses a pod that requests no CPU wherever CPU has a budget, so give such pods a default.
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: logistics}
spec:
  limits:
  - type: Container
    defaultRequest: {cpu: 100m}
