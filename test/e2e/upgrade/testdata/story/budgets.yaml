# The operator's budgets for shop. The story leaves room for two Secrets, one subnamespace and one job.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: shop}
spec:
  hard: {secrets: 8, requests.cpu: 2.5, count/subnamespaceanchors.hnc.x-k8s.io: 7}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: jobs, namespace: shop}
spec:
  hard: {pods: 3}
  scopes: [Terminating]
