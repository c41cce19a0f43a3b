# With config/samples/tree.yaml, a tree that has all that Espalier places. The grandchild's anchor needs a second apply.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata: {name: shop-web-dev, namespace: shop-web}
spec:
  labels: [{key: example.com/env, value: dev}]
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata: {name: hierarchy, namespace: shop}
spec:
  allowCascadingDeletion: true
  labels: [{key: example.com/team, value: retail}]
  subnamespaces: {namePattern: "$(ROOT)-.*"}
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata: {name: shop}
spec:
  targets: {subtrees: [shop]}
  namespaceLabels: {mesh: enabled}
  objects:
  - {apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Pod, max: {cpu: "2"}}]}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
  annotations: {propagate.hnc.x-k8s.io/treeSelect: "!shop-ops"}
data: {region: north}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop-ops}
data: {region: south}
---
apiVersion: v1
kind: Secret
metadata:
  name: dev-only
  namespace: shop
  annotations: {propagate.hnc.x-k8s.io/select: example.com/env=dev}
stringData: {word: example}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pod-reader, namespace: shop}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
