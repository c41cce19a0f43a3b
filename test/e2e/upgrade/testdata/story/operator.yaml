# What the operator sets up before the tenants arrive.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HNCConfiguration
metadata: {name: config}
spec:
  resources:
  - {resource: configmaps, mode: Propagate, excludeNames: ["*-local"]}
  - {resource: secrets, mode: AllowPropagate}
  - {resource: limitranges, mode: Propagate}
  - {resource: networkpolicies, group: networking.k8s.io, mode: Propagate}
  subnamespaces: {namePattern: "[a-z-]+"}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: ops}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: legacy}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lab}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: campus}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: annex}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: admins, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: ana}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: owners, namespace: legacy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: ana}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: admins, namespace: lab}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: ben}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: admins, namespace: campus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: ben}]
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: shop}
spec:
  labels: [{key: example.com/cost-centre, value: "4711"}]
  annotations: [{key: example.com/contact, value: shop@example.com}]
  subnamespaces: {maxDepth: 2}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: ops}
spec: {parent: shop, allowCascadingDeletion: true}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: annex}
spec: {parent: campus}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: archive, namespace: shop}
spec: {deletionPolicy: Retain}
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: shop}
spec:
  limits: [{type: Container, defaultRequest: {cpu: 100m}}]
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata: {name: agent}
spec:
  targets: {subtrees: [shop], exclude: [archive]}
  home:
    namespace: agent-home
    serviceAccount: {annotations: {example.com/role: agent}}
    rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}]
  rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
  namespaceLabels: {pod-security.kubernetes.io/enforce: baseline}
  objects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: agent}, data: {value: $(ROOT)/$(NAMESPACE)}}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata: {name: switched-off}
spec:
  enabled: false
  targets: {namespaceSelector: {}}
  namespaceLabels: {mesh: "on"}
---
# The admin role cannot change a namespace. With these rights, only Espalier's guards stand in ana's way.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: namespace-writer, namespace: shop}
rules: [{apiGroups: [""], resources: [namespaces], verbs: [patch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: namespace-writers, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: namespace-writer}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: ana}]
