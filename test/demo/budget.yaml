# The namespace shop and all below it may have two pods in total.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget, namespace: shop}
spec:
  hard:
    pods: "2"
