# The department retail is a root. An operator applies this file.
apiVersion: v1
kind: Namespace
metadata: {name: retail}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: retail}
spec:
  labels:
  - {key: example.com/cost-centre, value: "1000"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: retail-leads, namespace: retail}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: retail-leads}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: retail}
spec:
  hard:
    requests.cpu: "20"
---
# Kubernetes refuses a pod that requests no CPU wherever CPU has a budget, so give such pods a default.
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: retail}
spec:
  limits:
  - type: Container
    defaultRequest: {cpu: 100m}
