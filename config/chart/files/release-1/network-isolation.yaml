# As release 1 shipped it, for templates/addons-handover.yaml. Never change it.
spec:
  targets:
    namespaceSelector: {}
    exclude: []
  objects:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: same-tree-only
    spec:
      podSelector: {}
      policyTypes: [Ingress]
      ingress:
      - from:
        - namespaceSelector:
            matchExpressions:
            - key: $(ROOT).tree.hnc.x-k8s.io/depth
              operator: Exists
