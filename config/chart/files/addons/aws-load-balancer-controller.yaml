# An account for the AWS Load Balancer Controller, outside kube-system, with the namespaced part of its rights in
# the namespaces that opt in. Put your own IAM role in the annotation, and have that role trust the subject
# system:serviceaccount:aws-load-balancer-controller:aws-load-balancer-controller. Install the tool's chart into
# the home, with its own RBAC and account switched off and this account named.
#
# Cluster-wide it still needs its CRDs and webhook configurations, and read access to nodes, namespaces,
# ingressclasses and ingressclassparams. A Role does not allow a watch across all namespaces, so each instance must
# be limited to a namespace where it has these rights. This file was not run against the controller itself, or AWS.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: aws-load-balancer-controller
spec:
  # A tree opts in by being listed, or by this label. As a managed label it reaches the whole tree from its root.
  targets:
    subtrees: []
    namespaceSelector:
      matchLabels:
        load-balancer: aws
  home:
    namespace: aws-load-balancer-controller
    serviceAccount:
      name: aws-load-balancer-controller
      annotations:
        eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/aws-load-balancer-controller
    # Leader election.
    rules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, create, update, patch]
    - apiGroups: [""]
      resources: [events]
      verbs: [create, patch]
  rules:
  - apiGroups: [""]
    resources: [endpoints, pods]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  # It puts finalizers on what it serves.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [elbv2.k8s.aws]
    resources: [targetgroupbindings]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [pods/status, services/status]
    verbs: [update, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [update, patch]
  - apiGroups: [elbv2.k8s.aws]
    resources: [targetgroupbindings/status]
    verbs: [update, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
