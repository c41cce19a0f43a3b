# Pods in a managed namespace accept connections only from their own tree. Egress is not restricted.
# If your roots are departments with teams below them, network-isolation-by-team.yaml keeps those teams apart too.
#
# Cluster-wide it needs a network plugin that enforces NetworkPolicies. Its tests check which namespaces the
# policy selects; it was not run against a network plugin.
#
# List under targets.exclude whatever serves other trees or the API server: ingress controllers, webhooks.
# NetworkPolicies add up, so a tenant who may write them can let more in.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: network-isolation
spec:
  targets:
    namespaceSelector: {}
    exclude: []
  objects:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: same-tree-only
      annotations:
        # A tenant cannot keep the policy out by taking its name first.
        propagate.hnc.x-k8s.io/overwrite: "true"
    spec:
      podSelector: {}
      policyTypes: [Ingress]
      ingress:
      - from:
        - namespaceSelector:
            matchExpressions:
            - key: $(ROOT).tree.hnc.x-k8s.io/depth
              operator: Exists
