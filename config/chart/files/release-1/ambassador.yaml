# As release 1 shipped it, for templates/addons-handover.yaml. Never change it.
spec:
  targets:
    subtrees: []
    namespaceSelector:
      matchLabels:
        ingress: ambassador
  home:
    namespace: ambassador
    serviceAccount:
      name: ambassador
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
