# Pods in a managed namespace accept connections only from their own team. Egress is not restricted.
#
# A team is a namespace one level below a root, with all that lies below it. If your teams are two levels down, write
# $(ROOT+2) in the policy, or set teamLevel: 2 in the chart's values. A namespace above the teams, such as a department,
# accepts connections from itself and from all below it.
#
# Cluster-wide it needs a network plugin that enforces NetworkPolicies. Its tests check which namespaces the
# policy selects; it was not run against a network plugin.
#
# List under targets.exclude whatever serves other teams or the API server: ingress controllers, webhooks.
# NetworkPolicies add up, so a tenant who may write them can let more in.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: network-isolation-by-team
spec:
  targets:
    namespaceSelector: {}
    exclude: []
  objects:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      # The add-on network-isolation uses this name too. Where both have the same target, the newer one therefore
      # reports Conflict. With two names, the policies would add up and silently admit the whole department.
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
            - key: $(ROOT+1).tree.hnc.x-k8s.io/depth
              operator: Exists
