# An account for Ambassador (Emissary-ingress), in a namespace of its own, that reads what it routes to in the
# namespaces that opt in, and nowhere else. Install the tool's chart into the home, with its own RBAC and account
# switched off and this account named.
#
# Cluster-wide it still needs its CRDs, and read access to namespaces, ingressclasses and
# customresourcedefinitions. A Role does not allow a watch across all namespaces, so each instance must be limited
# to a namespace where it has these rights. This file was not run against Ambassador itself.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: ambassador
spec:
  # A tree opts in by being listed, or by this label. As a managed label it reaches the whole tree from its root.
  targets:
    subtrees: []
    namespaceSelector:
      matchLabels:
        ingress: ambassador
  home:
    namespace: ambassador
    serviceAccount:
      name: ambassador
    # It finds its own Service, certificates, Listeners and Hosts here.
    rules:
    - apiGroups: [""]
      resources: [services, endpoints, secrets, configmaps]
      verbs: [get, list, watch]
    - apiGroups: [getambassador.io]
      resources: &kinds
      - authservices
      - consulresolvers
      - devportals
      - hosts
      - kubernetesendpointresolvers
      - kubernetesserviceresolvers
      - listeners
      - logservices
      - mappings
      - modules
      - ratelimitservices
      - tcpmappings
      - tlscontexts
      - tracingservices
      verbs: [get, list, watch]
  rules:
  - apiGroups: [""]
    resources: [services, endpoints, secrets]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [getambassador.io]
    resources: *kinds
    verbs: [get, list, watch]
