# Each of the five kinds, with the values that a careless controller would drop or rewrite.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HNCConfiguration
metadata: {name: config}
spec:
  subnamespaces: {namePattern: ""}
  resources:
  - {group: "", resource: secrets, subtrees: [], excludeNames: []}
  - {resource: configmaps, mode: Propagate}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: shop}
spec: {parent: "", allowCascadingDeletion: false, labels: [], annotations: [], subnamespaces: {}}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: shop-ops}
spec:
  parent: shop
  allowCascadingDeletion: false
  labels: [{key: example.com/tier, value: ""}]
  subnamespaces: {maxDepth: 0}
---
# The manager made this one, and keeps part of its spec.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: shop-web}
spec: {parent: shop, allowCascadingDeletion: false, labels: [], annotations: []}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: shop-zeros, namespace: shop}
spec: {labels: [], annotations: [], deletionPolicy: Delete}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: shop-bare, namespace: shop}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: zeros, namespace: shop}
spec:
  hard: {requests.cpu: 1.5, limits.cpu: 2000m, limits.memory: 1024Mi, services.nodeports: 0}
  scopes: []
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata: {name: shop-off}
spec:
  enabled: false
  targets: {subtrees: [], exclude: [], namespaceSelector: {}}
  home: {namespace: shop-home, create: false, rules: []}
  rules: []
  namespaceLabels: {}
  objects: []
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata: {name: shop-on}
spec:
  targets: {subtrees: [shop], exclude: []}
  objects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: from-addon}, immutable: false, data: {}}
