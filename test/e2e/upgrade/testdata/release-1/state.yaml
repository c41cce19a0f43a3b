# What the release's own manager stored, written by make capture-state. Do not edit it.
# The keys in the certificate Secret were made for this file, and protect nothing.
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    agent-home.tree.hnc.x-k8s.io/depth: "0"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: agent-home
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:agent-home.tree.hnc.x-k8s.io/depth: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent-home
  resourceVersion: "349"
  uid: 80ffb746-def2-44ff-b092-59939ccf798b
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hnc.x-k8s.io/halted: "true"
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{},"name":"annex"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    annex.tree.hnc.x-k8s.io/depth: "0"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: annex
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:hnc.x-k8s.io/halted: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:36Z"
  name: annex
  resourceVersion: "532"
  uid: a7aafc3e-66c9-490c-82e2-9bfb7ac3b174
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    hnc.x-k8s.io/managed-labels: example.com/cost-centre
    hnc.x-k8s.io/subnamespace-of: shop
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    archive.tree.hnc.x-k8s.io/depth: "0"
    example.com/cost-centre: "4711"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: archive
    shop.tree.hnc.x-k8s.io/depth: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/contact: {}
          f:hnc.x-k8s.io/managed-labels: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          .: {}
          f:archive.tree.hnc.x-k8s.io/depth: {}
          f:example.com/cost-centre: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: archive
  resourceVersion: "336"
  uid: 7dcb05e3-411b-4f70-a1fb-ff6eb18dadff
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    example.com/pager: cart-on-call
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,example.com/team,pod-security.kubernetes.io/enforce
    hnc.x-k8s.io/subnamespace-of: shop
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    cart.tree.hnc.x-k8s.io/depth: "0"
    example.com/cost-centre: "4711"
    example.com/team: cart
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: cart
    pod-security.kubernetes.io/enforce: baseline
    shop.tree.hnc.x-k8s.io/depth: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/contact: {}
          f:example.com/pager: {}
          f:hnc.x-k8s.io/managed-labels: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          .: {}
          f:cart.tree.hnc.x-k8s.io/depth: {}
          f:example.com/cost-centre: {}
          f:example.com/team: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: cart
  resourceVersion: "494"
  uid: e9e0d771-15db-461c-a2a7-30d6ec3dd287
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    example.com/pager: cart-on-call
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,example.com/team,pod-security.kubernetes.io/enforce
    hnc.x-k8s.io/subnamespace-of: cart
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    cart-dev.tree.hnc.x-k8s.io/depth: "0"
    cart.tree.hnc.x-k8s.io/depth: "1"
    example.com/cost-centre: "4711"
    example.com/team: cart
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: cart-dev
    pod-security.kubernetes.io/enforce: baseline
    shop.tree.hnc.x-k8s.io/depth: "2"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/contact: {}
          f:example.com/pager: {}
          f:hnc.x-k8s.io/managed-labels: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          .: {}
          f:cart-dev.tree.hnc.x-k8s.io/depth: {}
          f:cart.tree.hnc.x-k8s.io/depth: {}
          f:example.com/cost-centre: {}
          f:example.com/team: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: cart-dev
  resourceVersion: "492"
  uid: 8ca469e0-5d37-4ea8-b4ae-bf0cf6a37035
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    example.com/pager: cart-on-call
    hnc.x-k8s.io/claims: cart>search=1,search>cart=1
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,example.com/team,pod-security.kubernetes.io/enforce
    hnc.x-k8s.io/subnamespace-of: cart
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    cart.tree.hnc.x-k8s.io/depth: "1"
    checkout.tree.hnc.x-k8s.io/depth: "0"
    example.com/cost-centre: "4711"
    example.com/team: cart
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: checkout
    pod-security.kubernetes.io/enforce: baseline
    shop.tree.hnc.x-k8s.io/depth: "2"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/contact: {}
          f:example.com/pager: {}
          f:hnc.x-k8s.io/claims: {}
          f:hnc.x-k8s.io/managed-labels: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          .: {}
          f:cart.tree.hnc.x-k8s.io/depth: {}
          f:checkout.tree.hnc.x-k8s.io/depth: {}
          f:example.com/cost-centre: {}
          f:example.com/team: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: checkout
  resourceVersion: "493"
  uid: 4b1e62e1-831c-4f9e-b9d0-ad5f0dca9a86
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-27T12:17:24Z"
  labels:
    default.tree.hnc.x-k8s.io/depth: "0"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: default
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kube-apiserver
    operation: Update
    time: "2026-12-27T12:17:24Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:default.tree.hnc.x-k8s.io/depth: {}
          f:hnc.x-k8s.io/included-namespace: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:28Z"
  name: default
  resourceVersion: "278"
  uid: 49d93a74-aa38-4721-8db8-624b6b4b2c3b
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{},"name":"lab"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: lab
    lab.tree.hnc.x-k8s.io/depth: "0"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: lab
  resourceVersion: "305"
  uid: 0e7ff87b-cd9a-4eda-a1ea-08b4e9583bc3
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hnc.x-k8s.io/subnamespace-of: lab
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: lab-gpu
    lab-gpu.tree.hnc.x-k8s.io/depth: "0"
    lab.tree.hnc.x-k8s.io/depth: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
          f:lab-gpu.tree.hnc.x-k8s.io/depth: {}
          f:lab.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: lab-gpu
  resourceVersion: "440"
  uid: ab6477bb-bc09-4d02-a537-c9d5a4b94a8e
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    hnc.x-k8s.io/claims: '>shop=1'
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,pod-security.kubernetes.io/enforce
    hnc.x-k8s.io/subnamespace-of: shop
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{},"name":"legacy"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    example.com/cost-centre: "4711"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: legacy
    legacy.tree.hnc.x-k8s.io/depth: "0"
    pod-security.kubernetes.io/enforce: baseline
    shop.tree.hnc.x-k8s.io/depth: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:example.com/contact: {}
          f:hnc.x-k8s.io/claims: {}
          f:hnc.x-k8s.io/managed-labels: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          f:example.com/cost-centre: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: legacy
  resourceVersion: "453"
  uid: 3fb7f9f6-d865-454c-8533-62e2f4cae3f9
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,pod-security.kubernetes.io/enforce
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{},"name":"ops"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    example.com/cost-centre: "4711"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: ops
    ops.tree.hnc.x-k8s.io/depth: "0"
    pod-security.kubernetes.io/enforce: baseline
    shop.tree.hnc.x-k8s.io/depth: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:example.com/contact: {}
          f:hnc.x-k8s.io/managed-labels: {}
        f:labels:
          f:example.com/cost-centre: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: ops
  resourceVersion: "347"
  uid: 3ab39b6a-eca3-458a-bea2-0ac836ae67c6
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,pod-security.kubernetes.io/enforce
    hnc.x-k8s.io/subnamespace-of: shop
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    example.com/cost-centre: "4711"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: search
    pod-security.kubernetes.io/enforce: baseline
    search.tree.hnc.x-k8s.io/depth: "0"
    shop.tree.hnc.x-k8s.io/depth: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/contact: {}
          f:hnc.x-k8s.io/managed-labels: {}
          f:hnc.x-k8s.io/subnamespace-of: {}
        f:labels:
          .: {}
          f:example.com/cost-centre: {}
          f:hnc.x-k8s.io/included-namespace: {}
          f:kubernetes.io/metadata.name: {}
          f:pod-security.kubernetes.io/enforce: {}
          f:search.tree.hnc.x-k8s.io/depth: {}
          f:shop.tree.hnc.x-k8s.io/depth: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: search
  resourceVersion: "392"
  uid: 7f4edb91-05f6-4260-b095-39d1e8e603b1
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    example.com/contact: shop@example.com
    hnc.x-k8s.io/managed-labels: example.com/cost-centre,pod-security.kubernetes.io/enforce
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{},"name":"shop"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    example.com/cost-centre: "4711"
    hnc.x-k8s.io/included-namespace: "true"
    kubernetes.io/metadata.name: shop
    pod-security.kubernetes.io/enforce: baseline
    shop.tree.hnc.x-k8s.io/depth: "0"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:example.com/contact: {}
          f:hnc.x-k8s.io/managed-labels: {}
        f:labels:
          f:example.com/cost-centre: {}
          f:pod-security.kubernetes.io/enforce: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: shop
  resourceVersion: "348"
  uid: fad375a8-b936-4c8f-92db-a340db9c9643
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HNCConfiguration
metadata:
  annotations:
    hnc.x-k8s.io/addon-kinds: ConfigMap,Role.rbac.authorization.k8s.io,RoleBinding.rbac.authorization.k8s.io,ServiceAccount
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"HNCConfiguration","metadata":{"annotations":{},"name":"config"},"spec":{"resources":[{"excludeNames":["*-local"],"mode":"Propagate","resource":"configmaps"},{"mode":"AllowPropagate","resource":"secrets"},{"mode":"Propagate","resource":"limitranges"},{"group":"networking.k8s.io","mode":"Propagate","resource":"networkpolicies"}],"subnamespaces":{"namePattern":"[a-z-]+"}}}
  creationTimestamp: "2026-12-27T12:17:28Z"
  generation: 2
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:resources: {}
        f:subnamespaces:
          .: {}
          f:namePattern: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:hnc.x-k8s.io/addon-kinds: {}
      f:spec: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:conditions: {}
        f:observedGeneration: {}
        f:resources: {}
        f:settings:
          .: {}
          f:excludedNamespaces: {}
          f:managedNamespaceAnnotations: {}
          f:managedNamespaceLabels: {}
          f:noPropagationLabels: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:45Z"
  name: config
  resourceVersion: "612"
  uid: 3f50ea48-ebac-4a5b-be5e-0ad4a133d341
spec:
  resources:
  - excludeNames:
    - '*-local'
    mode: Propagate
    resource: configmaps
  - mode: AllowPropagate
    resource: secrets
  - mode: Propagate
    resource: limitranges
  - group: networking.k8s.io
    mode: Propagate
    resource: networkpolicies
  subnamespaces:
    namePattern: '[a-z-]+'
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:37Z"
    message: Namespace "annex" is affected by "ParentMissing"
    observedGeneration: 2
    reason: ActivitiesHalted
    status: "True"
    type: NamespaceCondition
  observedGeneration: 2
  resources:
  - group: ""
    mode: Propagate
    numPropagatedObjects: 7
    numSourceObjects: 16
    resource: configmaps
    version: v1
  - group: ""
    mode: Propagate
    numPropagatedObjects: 7
    numSourceObjects: 1
    resource: limitranges
    version: v1
  - group: ""
    mode: AllowPropagate
    numPropagatedObjects: 3
    numSourceObjects: 3
    resource: secrets
    version: v1
  - group: networking.k8s.io
    mode: Propagate
    numPropagatedObjects: 7
    numSourceObjects: 1
    resource: networkpolicies
    version: v1
  - group: rbac.authorization.k8s.io
    mode: Propagate
    numPropagatedObjects: 15
    numSourceObjects: 4
    resource: rolebindings
    version: v1
  - group: rbac.authorization.k8s.io
    mode: Propagate
    numPropagatedObjects: 14
    numSourceObjects: 2
    resource: roles
    version: v1
  settings:
    excludedNamespaces:
    - kube-system
    - kube-public
    - kube-node-lease
    - hnc-system
    managedNamespaceAnnotations:
    - example\.com/.*
    managedNamespaceLabels:
    - example\.com/.*
    noPropagationLabels:
    - cattle.io/creator=norman
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"HierarchyConfiguration","metadata":{"annotations":{},"name":"hierarchy","namespace":"annex"},"spec":{"parent":"campus"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:parent: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:conditions: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:36Z"
  name: hierarchy
  namespace: annex
  resourceVersion: "530"
  uid: d1a0bbeb-3fdf-4225-83e9-9a06baaa7233
spec:
  parent: campus
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:36Z"
    message: Parent "campus" does not exist
    observedGeneration: 1
    reason: ParentMissing
    status: "True"
    type: ActivitiesHalted
  observedGeneration: 1
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: hierarchy
  namespace: archive
  resourceVersion: "340"
  uid: dae0a160-5795-4137-9e9e-6c2284b69ce3
spec:
  parent: shop
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hierarchy
  namespace: cart-dev
  resourceVersion: "413"
  uid: b93d8116-fd3a-45e0-8efe-a8e08e883270
spec:
  parent: cart
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  finalizers:
  - hnc.x-k8s.io/hasSubnamespace
  generation: 2
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io/hasSubnamespace": {}
      f:spec:
        .: {}
        f:annotations: {}
        f:labels: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:children: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:35Z"
  name: hierarchy
  namespace: cart
  resourceVersion: "497"
  uid: 89638842-c80d-4505-a091-095c668d0c0e
spec:
  annotations:
  - key: example.com/pager
    value: cart-on-call
  labels:
  - key: example.com/team
    value: cart
  parent: shop
status:
  children:
  - cart-dev
  - checkout
  observedGeneration: 2
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  generation: 3
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:35Z"
  name: hierarchy
  namespace: checkout
  resourceVersion: "485"
  uid: 39099818-73f5-46c8-af6b-0e9fb5596f37
spec:
  parent: cart
status:
  observedGeneration: 3
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: hierarchy
  namespace: lab-gpu
  resourceVersion: "443"
  uid: c391dc3a-4231-43a2-b2c2-f0bdf1c44894
spec:
  parent: lab
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  finalizers:
  - hnc.x-k8s.io/hasSubnamespace
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io/hasSubnamespace": {}
      f:spec: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:children: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:34Z"
  name: hierarchy
  namespace: lab
  resourceVersion: "446"
  uid: dc32bdb3-a984-4de6-846c-f5af08c307be
spec: {}
status:
  children:
  - lab-gpu
  observedGeneration: 1
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: hierarchy
  namespace: legacy
  resourceVersion: "452"
  uid: e618f51b-736b-4d57-8ba1-6f3744d73c16
spec:
  parent: shop
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"HierarchyConfiguration","metadata":{"annotations":{},"name":"hierarchy","namespace":"ops"},"spec":{"allowCascadingDeletion":true,"parent":"shop"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:allowCascadingDeletion: {}
        f:parent: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: hierarchy
  namespace: ops
  resourceVersion: "323"
  uid: 91a21eb9-0579-4c10-8b31-a0c9029b29db
spec:
  allowCascadingDeletion: true
  parent: shop
status:
  observedGeneration: 1
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:parent: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:34Z"
  name: hierarchy
  namespace: search
  resourceVersion: "490"
  uid: 5288113a-1f5e-40a2-98d6-8095631fa511
spec:
  parent: shop
status:
  observedGeneration: 1
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchyConfiguration
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"HierarchyConfiguration","metadata":{"annotations":{},"name":"hierarchy","namespace":"shop"},"spec":{"annotations":[{"key":"example.com/contact","value":"shop@example.com"}],"labels":[{"key":"example.com/cost-centre","value":"4711"}],"subnamespaces":{"maxDepth":2}}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  finalizers:
  - hnc.x-k8s.io/hasSubnamespace
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io/hasSubnamespace": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:annotations: {}
        f:labels: {}
        f:subnamespaces:
          .: {}
          f:maxDepth: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:children: {}
        f:observedGeneration: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:34Z"
  name: hierarchy
  namespace: shop
  resourceVersion: "455"
  uid: 2ad07916-a312-463a-a80e-083f5fd3ffc8
spec:
  annotations:
  - key: example.com/contact
    value: shop@example.com
  labels:
  - key: example.com/cost-centre
    value: "4711"
  subnamespaces:
    maxDepth: 2
status:
  children:
  - archive
  - cart
  - legacy
  - ops
  - search
  observedGeneration: 1
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: kubectl-hns
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: cart-dev
  namespace: cart
  resourceVersion: "420"
  uid: 1d5f7945-6d0d-415f-ac7c-d7224a7886b6
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:33Z"
    message: The namespace has all that it inherits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:35Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:claim:
          .: {}
          f:fromParent: {}
          f:uid: {}
    manager: kubectl-hns
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: checkout
  namespace: cart
  resourceVersion: "489"
  uid: bcf40502-c4d2-4760-ba05-e3570c0bbcd6
spec:
  claim:
    fromParent: search
    uid: 4b1e62e1-831c-4f9e-b9d0-ad5f0dca9a86
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:35Z"
    message: The namespace has all that it inherits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:34Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: kubectl-hns
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: lab-gpu
  namespace: lab
  resourceVersion: "447"
  uid: fb2400cd-5510-4fd3-8b51-9551b29cecde
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:34Z"
    message: The namespace has all that it inherits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"SubnamespaceAnchor","metadata":{"annotations":{},"name":"archive","namespace":"shop"},"spec":{"deletionPolicy":"Retain"}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:deletionPolicy: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: archive
  namespace: shop
  resourceVersion: "344"
  uid: cd7c8de1-9d8a-4aab-9594-f8ffcc869b72
spec:
  deletionPolicy: Retain
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:32Z"
    message: The namespace has all that it inherits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 2
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: kubectl-hns
    operation: Update
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:35Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:annotations: {}
        f:labels: {}
    manager: upgrade.test
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: cart
  namespace: shop
  resourceVersion: "496"
  uid: 91e12d0a-0124-4d05-91e4-5a14d2ec53de
spec:
  annotations:
  - key: example.com/pager
    value: cart-on-call
  labels:
  - key: example.com/team
    value: cart
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:33Z"
    message: The namespace has all that it inherits
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 2
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:34Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:claim:
          .: {}
          f:uid: {}
    manager: kubectl-hns
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: legacy
  namespace: shop
  resourceVersion: "463"
  uid: 273689f6-1126-4d74-8138-877f5bd4ac70
spec:
  claim:
    uid: 3fb7f9f6-d865-454c-8533-62e2f4cae3f9
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:34Z"
    message: The namespace has all that it inherits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  finalizers:
  - hnc.x-k8s.io
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"hnc.x-k8s.io": {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:status: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec: {}
    manager: kubectl-hns
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: search
  namespace: shop
  resourceVersion: "404"
  uid: fe6bad7d-be2d-47d0-ab2c-f6bfce283381
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:33Z"
    message: The namespace has all that it inherits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  status: Ok
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata:
  creationTimestamp: "2026-12-27T12:17:41Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:hard:
          .: {}
          f:secrets: {}
    manager: upgrade.test
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:hard:
          .: {}
          f:secrets: {}
        f:observedGeneration: {}
        f:requestsSummary: {}
        f:used:
          .: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:44Z"
  name: share
  namespace: cart
  resourceVersion: "607"
  uid: 6c5d297c-099b-4670-9c88-92b852bc6d49
spec:
  hard:
    secrets: "5"
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:42Z"
    message: Every namespace in the subtree enforces the limits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  hard:
    secrets: "5"
  observedGeneration: 1
  requestsSummary: 'secrets: 4/5'
  used:
    secrets: "4"
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"HierarchicalResourceQuota","metadata":{"annotations":{},"name":"budget","namespace":"shop"},"spec":{"hard":{"count/subnamespaceanchors.hnc.x-k8s.io":7,"requests.cpu":2.5,"secrets":8}}}
  creationTimestamp: "2026-12-27T12:17:41Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:observedGeneration: {}
        f:requestsSummary: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:44Z"
  name: budget
  namespace: shop
  resourceVersion: "606"
  uid: 925d0c27-a828-4b81-abce-b5bdb40e1bfe
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: 7
    requests.cpu: 2.5
    secrets: 8
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:42Z"
    message: Every namespace in the subtree enforces the limits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
  observedGeneration: 1
  requestsSummary: 'count/subnamespaceanchors.hnc.x-k8s.io: 6/7, requests.cpu: 200m/2500m,
    secrets: 6/8'
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "6"
    requests.cpu: 200m
    secrets: "6"
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"HierarchicalResourceQuota","metadata":{"annotations":{},"name":"jobs","namespace":"shop"},"spec":{"hard":{"pods":3},"scopes":["Terminating"]}}
  creationTimestamp: "2026-12-27T12:17:41Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:hard:
          .: {}
          f:pods: {}
        f:observedGeneration: {}
        f:requestsSummary: {}
        f:used:
          .: {}
          f:pods: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:44Z"
  name: jobs
  namespace: shop
  resourceVersion: "608"
  uid: 812ae60f-619e-4d11-bcee-22341ef16ffe
spec:
  hard:
    pods: 3
  scopes:
  - Terminating
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:42Z"
    message: Every namespace in the subtree enforces the limits
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  hard:
    pods: "3"
  observedGeneration: 1
  requestsSummary: 'pods: 2/3'
  used:
    pods: "2"
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"Addon","metadata":{"annotations":{},"name":"agent"},"spec":{"home":{"namespace":"agent-home","rules":[{"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["create"]}],"serviceAccount":{"annotations":{"example.com/role":"agent"}}},"namespaceLabels":{"pod-security.kubernetes.io/enforce":"baseline"},"objects":[{"apiVersion":"v1","data":{"value":"$(ROOT)/$(NAMESPACE)"},"kind":"ConfigMap","metadata":{"name":"agent"}}],"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get","list"]}],"targets":{"exclude":["archive"],"subtrees":["shop"]}}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:home:
          .: {}
          f:create: {}
          f:namespace: {}
          f:rules: {}
          f:serviceAccount:
            .: {}
            f:annotations:
              .: {}
              f:example.com/role: {}
        f:namespaceLabels:
          .: {}
          f:pod-security.kubernetes.io/enforce: {}
        f:objects: {}
        f:rules: {}
        f:targets:
          .: {}
          f:exclude: {}
          f:subtrees: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:failed: {}
        f:firstResourceVersion: {}
        f:observedGeneration: {}
        f:targets: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:34Z"
  name: agent
  resourceVersion: "457"
  uid: 9379c369-9926-4700-b766-f0a3820f5b11
spec:
  enabled: true
  home:
    create: true
    namespace: agent-home
    rules:
    - apiGroups:
      - coordination.k8s.io
      resources:
      - leases
      verbs:
      - create
    serviceAccount:
      annotations:
        example.com/role: agent
  namespaceLabels:
    pod-security.kubernetes.io/enforce: baseline
  objects:
  - apiVersion: v1
    data:
      value: $(ROOT)/$(NAMESPACE)
    kind: ConfigMap
    metadata:
      name: agent
  rules:
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - get
    - list
  targets:
    exclude:
    - archive
    subtrees:
    - shop
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:33Z"
    message: Every target has all that the add-on places
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  failed: 0
  firstResourceVersion: "346"
  observedGeneration: 1
  targets: 7
---
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"hnc.x-k8s.io/v1alpha2","kind":"Addon","metadata":{"annotations":{},"name":"switched-off"},"spec":{"enabled":false,"namespaceLabels":{"mesh":"on"},"targets":{"namespaceSelector":{}}}}
  creationTimestamp: "2026-12-27T12:17:33Z"
  generation: 1
  managedFields:
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:failed: {}
        f:firstResourceVersion: {}
        f:observedGeneration: {}
        f:targets: {}
    manager: espalier
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:33Z"
  - apiVersion: hnc.x-k8s.io/v1alpha2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:namespaceLabels:
          .: {}
          f:mesh: {}
        f:targets:
          .: {}
          f:namespaceSelector: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: switched-off
  resourceVersion: "389"
  uid: 6a4c7846-2209-4aea-8689-8623df0463c9
spec:
  enabled: false
  namespaceLabels:
    mesh: "on"
  targets:
    namespaceSelector: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-27T12:17:33Z"
    message: The add-on is off, and what it placed has been taken back
    observedGeneration: 1
    reason: Disabled
    status: "True"
    type: Ready
  failed: 0
  firstResourceVersion: "350"
  observedGeneration: 1
  targets: 0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent:home
  namespace: agent-home
  resourceVersion: "354"
  uid: 99c74b39-39f4-47ed-b911-520dc35819ab
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: archive
  resourceVersion: "515"
  uid: 18a56d22-5200-4630-ad31-bd122b4476e4
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writer
  namespace: archive
  resourceVersion: "363"
  uid: 85a0bf68-18fb-46b4-aeb5-7373711b4910
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: cart-dev
  resourceVersion: "516"
  uid: 2d80a020-605c-4fc5-97f3-eefc6844e8f5
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: cart-dev
  resourceVersion: "414"
  uid: 5f6b11dc-1ffb-4868-a53a-758209e078bb
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writer
  namespace: cart-dev
  resourceVersion: "415"
  uid: 67c530c0-23cc-4a68-8c00-a479b8b3014d
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: cart
  resourceVersion: "520"
  uid: ba63f011-9057-4385-b7bb-375245e0e612
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: cart
  resourceVersion: "379"
  uid: f3402c88-f751-4b79-a6ce-08583dcfdc1a
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writer
  namespace: cart
  resourceVersion: "383"
  uid: 7d3b91e6-1ca7-4268-bf55-92e4b150deb2
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: checkout
  resourceVersion: "519"
  uid: 8e674e20-dd05-41da-ba51-53401011f9b4
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: hnc-addon:agent
  namespace: checkout
  resourceVersion: "429"
  uid: caa3a856-6367-414d-af39-43971c310c82
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: namespace-writer
  namespace: checkout
  resourceVersion: "430"
  uid: c4f7f8a4-6543-4e33-ba11-8d765f6aade6
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: legacy
  resourceVersion: "518"
  uid: a27357b3-5c34-4517-adac-13493ce5c398
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: hnc-addon:agent
  namespace: legacy
  resourceVersion: "458"
  uid: 4a8bfae4-39f8-4531-b546-2dfb21d032e3
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: namespace-writer
  namespace: legacy
  resourceVersion: "459"
  uid: a0327fc6-2dbb-46f2-a1d1-65e698a38c10
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: ops
  resourceVersion: "517"
  uid: 1a52907d-ac2c-40c7-8fab-30ba8aab4528
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: ops
  resourceVersion: "357"
  uid: 5380f5d3-8ef9-4d7b-b7ac-57c65a3e2e6f
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writer
  namespace: ops
  resourceVersion: "366"
  uid: 72db107f-b217-444f-bbf8-1d2009045336
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: search
  resourceVersion: "514"
  uid: 8f398891-61c0-421a-bb73-e7ae78642986
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: search
  resourceVersion: "399"
  uid: 06901f46-2109-410b-82f4-0e73aca148fe
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writer
  namespace: search
  resourceVersion: "400"
  uid: c588e230-a587-4ae0-85cf-270b5f200008
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"Role","metadata":{"annotations":{},"name":"deployer","namespace":"shop"},"rules":[{"apiGroups":["apps"],"resources":["deployments"],"verbs":["get","update"]}]}
  creationTimestamp: "2026-12-27T12:17:35Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:rules: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deployer
  namespace: shop
  resourceVersion: "513"
  uid: 920738bf-218e-409a-b4e9-8094d1736959
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:rules: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: shop
  resourceVersion: "362"
  uid: 272a188c-cdd7-42f9-a2e1-9f0f25bc95bf
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"Role","metadata":{"annotations":{},"name":"namespace-writer","namespace":"shop"},"rules":[{"apiGroups":[""],"resources":["namespaces"],"verbs":["patch","delete"]}]}
  creationTimestamp: "2026-12-27T12:17:33Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:rules: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writer
  namespace: shop
  resourceVersion: "359"
  uid: f48b23bf-2a97-4181-9143-4a0bd1a90aac
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent:home
  namespace: agent-home
  resourceVersion: "372"
  uid: 657548ab-ca0a-4d97-acbd-cdf5d46c8818
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent:home
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: admins
  namespace: archive
  resourceVersion: "341"
  uid: 03f2809c-7a35-42ed-8032-20bc64860fa2
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writers
  namespace: archive
  resourceVersion: "367"
  uid: 0717af62-2549-4aa5-848c-a718e0cf0d74
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: admins
  namespace: cart-dev
  resourceVersion: "417"
  uid: 95f163e4-9adc-4441-bd7c-955aff059c10
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: cart-dev
  resourceVersion: "419"
  uid: 3500ad85-20d1-43e4-bce6-1a1bc0809213
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writers
  namespace: cart-dev
  resourceVersion: "418"
  uid: c5e1c61f-1f69-40be-8d7e-83419288446d
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: admins
  namespace: cart
  resourceVersion: "385"
  uid: 481a8c4e-d1ce-4b94-ab6b-b4ccacf6795c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: cart
  resourceVersion: "386"
  uid: bca5ff60-9616-41ad-8dbd-ef80285734e2
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writers
  namespace: cart
  resourceVersion: "384"
  uid: 3f896afa-5b30-47b8-b8d0-de1bad71a553
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: admins
  namespace: checkout
  resourceVersion: "435"
  uid: c2c43c18-7f20-4540-bfd5-b343dc26d040
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: hnc-addon:agent
  namespace: checkout
  resourceVersion: "433"
  uid: ee06770a-f2c1-4ec7-8cd6-4e4fe918f144
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: namespace-writers
  namespace: checkout
  resourceVersion: "434"
  uid: dc311fe8-a3d7-4761-9fe6-093262ba6377
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: lab
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: admins
  namespace: lab-gpu
  resourceVersion: "445"
  uid: b5fa63c4-3bb7-4506-8ecb-e1058340e43c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ben
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"annotations":{},"name":"admins","namespace":"lab"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":"admin"},"subjects":[{"apiGroup":"rbac.authorization.k8s.io","kind":"User","name":"ben"}]}
  creationTimestamp: "2026-12-27T12:17:32Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:roleRef: {}
      f:subjects: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: admins
  namespace: lab
  resourceVersion: "317"
  uid: c7bb8601-fc2b-4d3c-b68c-6f87e8399b47
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ben
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: admins
  namespace: legacy
  resourceVersion: "460"
  uid: 75808e68-4189-46b5-99b3-68bd866b692c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: hnc-addon:agent
  namespace: legacy
  resourceVersion: "461"
  uid: 3a68dc18-fbad-470f-977c-0ec6582e7c1f
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: namespace-writers
  namespace: legacy
  resourceVersion: "462"
  uid: 5d7d6f32-8a09-458c-b475-7f070c958e83
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"annotations":{},"name":"owners","namespace":"legacy"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":"admin"},"subjects":[{"apiGroup":"rbac.authorization.k8s.io","kind":"User","name":"ana"}]}
  creationTimestamp: "2026-12-27T12:17:32Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:roleRef: {}
      f:subjects: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: owners
  namespace: legacy
  resourceVersion: "316"
  uid: 16b2be7e-14fa-426f-b765-2f83a8568630
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: admins
  namespace: ops
  resourceVersion: "326"
  uid: d2e399d6-ceaa-4ea0-9a79-f5e480f6cd9f
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: ops
  resourceVersion: "369"
  uid: e8c68566-5546-44d4-bff4-370a194272d1
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writers
  namespace: ops
  resourceVersion: "370"
  uid: 838f9fc8-32a1-4b1b-b100-d90f79852fb7
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: admins
  namespace: search
  resourceVersion: "401"
  uid: 5b929355-00a4-4e13-a133-ba92d4bb8fa0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: search
  resourceVersion: "402"
  uid: 21a5a03b-6f7b-4ac0-a949-a98e883f444b
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writers
  namespace: search
  resourceVersion: "403"
  uid: 8122da3c-469a-4bbe-b42a-55a48a7f121c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"annotations":{},"name":"admins","namespace":"shop"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":"admin"},"subjects":[{"apiGroup":"rbac.authorization.k8s.io","kind":"User","name":"ana"}]}
  creationTimestamp: "2026-12-27T12:17:32Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:roleRef: {}
      f:subjects: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: admins
  namespace: shop
  resourceVersion: "315"
  uid: e53403b0-40aa-4cea-9d66-38015d1603c4
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
      f:roleRef: {}
      f:subjects: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: hnc-addon:agent
  namespace: shop
  resourceVersion: "371"
  uid: 001ba41e-94ca-42dc-a11c-5cfb35ec0676
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hnc-addon:agent
subjects:
- kind: ServiceAccount
  name: agent
  namespace: agent-home
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","metadata":{"annotations":{},"name":"namespace-writers","namespace":"shop"},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"Role","name":"namespace-writer"},"subjects":[{"apiGroup":"rbac.authorization.k8s.io","kind":"User","name":"ana"}]}
  creationTimestamp: "2026-12-27T12:17:33Z"
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:roleRef: {}
      f:subjects: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: namespace-writers
  namespace: shop
  resourceVersion: "364"
  uid: d1bfddd4-f46c-4599-b4ef-147590815c68
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: namespace-writer
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: ana
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    example.com/role: agent
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/role: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent
  namespace: agent-home
  resourceVersion: "361"
  uid: c7ef72dd-45cb-43b0-a2d9-e4288376a128
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  name: default
  namespace: agent-home
  resourceVersion: "351"
  uid: 95034bb7-cf7e-4b57-b1a1-aededd191070
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  name: default
  namespace: annex
  resourceVersion: "313"
  uid: 630477e2-172c-4c70-bd00-31a9b47f563b
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  name: default
  namespace: archive
  resourceVersion: "338"
  uid: 6bc65041-7b8d-4ada-aba3-79c168aec965
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  name: default
  namespace: cart-dev
  resourceVersion: "410"
  uid: f373694b-38bd-4848-ac66-902c4c000d8d
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  name: default
  namespace: cart
  resourceVersion: "377"
  uid: 5c1b9ee2-e39a-4f69-8b1e-19335e405ffb
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  name: default
  namespace: checkout
  resourceVersion: "425"
  uid: 32c12f1c-1571-4f22-93bf-3f193e2f487e
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:27Z"
  name: default
  namespace: default
  resourceVersion: "259"
  uid: fa448fcc-813b-4e41-b25f-3d0694e32820
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  name: default
  namespace: lab-gpu
  resourceVersion: "444"
  uid: 5ef6bf49-ad8c-4c47-a7d6-60f2ec75fc23
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  name: default
  namespace: lab
  resourceVersion: "307"
  uid: 80ab9241-a0ab-4cc0-97f4-ece04d030608
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  name: default
  namespace: legacy
  resourceVersion: "302"
  uid: adcebbd4-33e5-446b-a1a8-9def43bbc02b
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  name: default
  namespace: ops
  resourceVersion: "298"
  uid: a3ed8e60-58ab-4d54-a8d8-2d94395e9584
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  name: default
  namespace: search
  resourceVersion: "393"
  uid: f57c13f2-142b-4c8f-aeca-d0ab6c3db559
---
apiVersion: v1
kind: ServiceAccount
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  name: default
  namespace: shop
  resourceVersion: "295"
  uid: 3e6e8b4e-38c8-496c-93a1-ac6b113389f0
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: archive
  resourceVersion: "504"
  uid: 3a239813-3dd4-468e-9036-4c944137d23f
---
apiVersion: v1
data:
  value: shop/cart-dev
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent
  namespace: cart-dev
  resourceVersion: "411"
  uid: 5d1939c4-c984-4bcd-9d3e-aee24ff9a48b
---
apiVersion: v1
data:
  value: in a leaf
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"value":"in a leaf"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"own","namespace":"cart-dev"}}
  creationTimestamp: "2026-12-27T12:17:35Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: own
  namespace: cart-dev
  resourceVersion: "507"
  uid: a0bda28e-051f-4698-9617-e252472b5010
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: cart-dev
  resourceVersion: "500"
  uid: 968747ff-eca6-4ee2-8aac-92d51a20e069
---
apiVersion: v1
data:
  value: shop/cart
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent
  namespace: cart
  resourceVersion: "380"
  uid: 80ab9ace-0900-4361-958a-4ce8194b02cc
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: cart
  resourceVersion: "501"
  uid: e6b5e696-6059-47ba-ac79-d2d6448eb9f4
---
apiVersion: v1
data:
  value: shop/checkout
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: agent
  namespace: checkout
  resourceVersion: "431"
  uid: 313cce2d-f898-4ae0-bff2-dff83ef8b7b9
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: checkout
  resourceVersion: "505"
  uid: a8c267f4-1292-4ee9-a8be-2c7d7a21a0e7
---
apiVersion: v1
data:
  ledger.json: '{"version":1,"uid":"adb6f7f8-5b8b-4d24-a0ac-7cf283475c09","floor":602,"reservations":[{"namespace":"cart-dev","name":"hrq.hnc.x-k8s.io-jobs","base":577,"series":"95337182ba3d8c3222b482d5","holders":["shop"],"used":{"pods":"1"}}]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:28Z"
  name: hnc-quota-reservations
  namespace: hnc-system
  resourceVersion: "603"
  uid: adb6f7f8-5b8b-4d24-a0ac-7cf283475c09
---
apiVersion: v1
data:
  value: shop/legacy
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: agent
  namespace: legacy
  resourceVersion: "454"
  uid: ccbe5dd0-7443-4407-9b34-007c64c199dd
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: legacy
  resourceVersion: "499"
  uid: 501ac8a8-03f3-4831-ba33-6e618ff3d3ba
---
apiVersion: v1
data:
  value: shop/ops
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent
  namespace: ops
  resourceVersion: "355"
  uid: c574edeb-d254-440a-8b31-6956eaf59c0a
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: ops
  resourceVersion: "503"
  uid: ab69d25e-2823-4582-836e-d2bc1f8da19d
---
apiVersion: v1
data:
  value: shop/search
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent
  namespace: search
  resourceVersion: "395"
  uid: 4662bd45-86f2-44dd-b156-3310e6204409
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
        f:labels:
          .: {}
          f:app: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: search
  resourceVersion: "502"
  uid: 5e540222-41ee-492e-9a5b-a6c1a3151a4d
---
apiVersion: v1
data:
  value: shop/shop
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    hnc.x-k8s.io/addon: agent
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:hnc.x-k8s.io/addon: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: agent
  namespace: shop
  resourceVersion: "358"
  uid: 751c87de-c68d-481e-b3ce-e51494cce52c
---
apiVersion: v1
data:
  value: excluded by name
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"value":"excluded by name"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"notes-local","namespace":"shop"}}
  creationTimestamp: "2026-12-27T12:17:35Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: notes-local
  namespace: shop
  resourceVersion: "506"
  uid: a1902396-e743-4a4e-8d4b-d0429d36a3e4
---
apiVersion: v1
data:
  value: inherited
kind: ConfigMap
metadata:
  annotations:
    example.com/note: kept on copies
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"value":"inherited"},"kind":"ConfigMap","metadata":{"annotations":{"example.com/note":"kept on copies"},"labels":{"app":"shop"},"name":"settings","namespace":"shop"}}
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/note: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:app: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: settings
  namespace: shop
  resourceVersion: "498"
  uid: 5feeea6f-4cdb-4978-90ec-eab01050cbdc
---
apiVersion: v1
data:
  value: ZXhhbXBsZQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:type: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: registry
  namespace: cart-dev
  resourceVersion: "509"
  uid: 4e7cf636-abf5-49be-b7fe-b31daa9f2eb6
type: Opaque
---
apiVersion: v1
data:
  value: ZGV2
kind: Secret
metadata:
  creationTimestamp: "2026-12-27T12:17:43Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:type: {}
    manager: upgrade.test
    operation: Update
    time: "2026-12-27T12:17:43Z"
  name: token
  namespace: cart-dev
  resourceVersion: "595"
  uid: b5bb372e-d556-463f-955d-bb269abfce8f
type: Opaque
---
apiVersion: v1
data:
  value: ZXhhbXBsZQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:type: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: registry
  namespace: cart
  resourceVersion: "511"
  uid: d0e77b03-4685-45af-af68-18f9e5090d0f
type: Opaque
---
apiVersion: v1
data:
  value: ZXhhbXBsZQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:type: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: registry
  namespace: checkout
  resourceVersion: "510"
  uid: b98bb471-fe33-4598-a4d8-17cf3c013013
type: Opaque
---
apiVersion: v1
data:
  ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURNakNDQWhxZ0F3SUJBZ0lCQURBTkJna3Foa2lHOXcwQkFRc0ZBREFzTVJFd0R3WURWUVFLRXdoRmMzQmgKYkdsbGNqRVhNQlVHQTFVRUF4TU9hRzVqTFhkbFltaHZiMnN0WTJFd0lCY05Nall4TWpJM01URXhOekk0V2hnUApNakV5TmpFeU1ETXhNakUzTWpoYU1Dd3hFVEFQQmdOVkJBb1RDRVZ6Y0dGc2FXVnlNUmN3RlFZRFZRUURFdzVvCmJtTXRkMlZpYUc5dmF5MWpZVENDQVNJd0RRWUpLb1pJaHZjTkFRRUJCUUFEZ2dFUEFEQ0NBUW9DZ2dFQkFLK1YKS3NnN1RBY2hBZ0tGelRmTmx0V3dqeEkvN0JSQ3J0byt3b0pTM0dkWS9ZaldkMGpzT3pMVlA4TUI1elJHNmIwZAplUE9xcUs4SG9JbzVNOTI3OThXN0tDMmRDWldPTmdOSHZ0YUpJRGk2OTh1TlYyMlhtRjRRMzcwQWFlSzFyVXBCCjY5dGJxQWs5U3dJdytKWlZaQ3FPQk9mV3BFYkllUGhtTzJiSXQwS3VZcXR4TTVGd21iUG5KZ0R4dWZQdEtXUGkKbFVaVyt2ZkI5UnB2WDhpc3hZRlpkMFVCdnVoNTVOb2dWa0FzUkFCUmJDcEdQR1NCR2o1eitpOG5hSGR0YWZaMQpmZnljaXZuZEtvOURIdEMrRW4zRmROVTVIYy9BQkFzNlp5WkxGQjNWVGxMU29zTEJXYjFqU1cwL1VtOVFCRC9lCnFOK0w3d1hKdmVMUkp2WVdVamNDQXdFQUFhTmRNRnN3RGdZRFZSMFBBUUgvQkFRREFnS2tNQThHQTFVZEV3RUIKL3dRRk1BTUJBZjh3SFFZRFZSME9CQllFRkJZOWlXalN4Q0h3eWVOam52ejM3KzdvZUpsVU1Ca0dBMVVkRVFRUwpNQkNDRG1odVl5MTNaV0pvYjI5ckxXTmhNQTBHQ1NxR1NJYjNEUUVCQ3dVQUE0SUJBUUFOMVJRWmg1K1h1Q2dwCkxEUkpwQkN2dkVwcUwrTHcwUGwyOCtaSHB3UjN4NEVKcy9pY1puSkprSEU0ZzZtZ2F2akJwQjFHVEJpOWt5czkKYzN6T2JkWVBQTTc1cUJvdVRiWGVlL3FGWUxEeTlSMUhNTlQ1a0hXQy8rekljK2RlYnk4Y1RDUFE5TVJuL2YvTQpBQzNNSnVGSTZLRUQ3VTZKWUZKQzFvRVJBMEtyZDA1UlhUUnIwODA1NzJLbzNFdGJobG9meXY2N0xmcVU2WVJ6CjZGVXFjUzZSSDBSQXp6MHJrUWhpSHlxYzZwYXZidlMzVHh4L1BnRjg5cTU0LzFOc05QeUt4Ri9CVWViR0kzcDAKSDVBTk1RenkwcEwrTWZUd25ZYkxoTnY0cS8zQzYybGtyd0hVNGs0NTFYamJ5ZEdHaHMwL1NxTDRlZFFzcjFjdwpzYjNzbWV0UQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  ca.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFcEFJQkFBS0NBUUVBcjVVcXlEdE1CeUVDQW9YTk44MlcxYkNQRWovc0ZFS3UyajdDZ2xMY1oxajlpTlozClNPdzdNdFUvd3dIbk5FYnB2UjE0ODZxb3J3ZWdpamt6M2J2M3hic29MWjBKbFk0MkEwZSsxb2tnT0xyM3k0MVgKYlplWVhoRGZ2UUJwNHJXdFNrSHIyMXVvQ1QxTEFqRDRsbFZrS280RTU5YWtSc2g0K0dZN1pzaTNRcTVpcTNFegprWENacytjbUFQRzU4KzBwWStLVlJsYjY5OEgxR205ZnlLekZnVmwzUlFHKzZIbmsyaUJXUUN4RUFGRnNLa1k4ClpJRWFQblA2THlkb2QyMXA5blY5L0p5SytkMHFqME1lMEw0U2ZjVjAxVGtkejhBRUN6cG5Ka3NVSGRWT1V0S2kKd3NGWnZXTkpiVDlTYjFBRVA5Nm8zNHZ2QmNtOTR0RW05aFpTTndJREFRQUJBb0lCQUNSQ3c1T1hmMk9IZ3hFLwpUYnJsQiszNHFRdGxUUjJBQ2ZsRGRjc1JUcmcvTGhqNDVhaVhOTUNTUHJsSXB0VnFnYklQS0ovMTBpRlhpMldRClc3QkN0ZkJOYndaQWhLNndzR0hzQ3JMbW5kTnBkV3hCczlrTHNpbFhCY1hVRkluLzZCcEtVK200MjVLUTZIRTYKNk5PdkxlRUY5R2htc1FWM09GaGdVSXN4RDN2RERUUjcwMysrVmxtR0VlcHRzTHZSVFJFaTh1OC9HK2RqT0t4agpXcmdKQkdZN1pQeG13a3gyZ2NZZzdPejBhVU9lQnl0dTBmNFUyZC9ZQ2JrOU5LenRYNmlpVC9QTC9YY1ZzWm04CkVZQktQL3Q1ampTOXphMlI4NUVob0J2V0d2cjNKNDcvMFQyaUhmZ3NEVEJWVDA1dHVqOVpTdWlJYWJsQUNROUQKSS9KbE9oRUNnWUVBM0wxUjBtVlgyZkUxS3ZHU29LMzJYaUxOLzNoeFVnSVN5eTlmK1NCYWZCUWlhM0cvam9rcApFc0VWcU1sVm9GWGdTakRXOVpyK2lzSEhwaU8yb3lFZXd1MkR1YU9ETXExUjhWcjRpR3VaUUJkanhFckZIUHlOCmZQMFB2M05kNUVDWVBuTE5NL2lKMWc1S095VU1FYkVtUUdNNWFRanJjT21JMVVFak1SUjg2aWNDZ1lFQXk2RkEKd1RncTFHWWx3aDRhbllGYTlXTkNReno5eUdMc1hHRmU0TlJEM1p2SlowZ0RqeEJ2bVlwZjF2U3BYMXJtZ0lLcApGTDJzSXJ2U1FEZUlKcVFTNDkwK0loWThwT1J4dHEwQVZXcWtxNDN6UmFZUEVSemxVTUprR0NEUkFmVUMrL1IvCnA1QW0wZjZZZkhzWERHNFBIdGxwREhnMVg4NVpTS2ZOMkxsQ3NYRUNnWUJkK29SaGJTQXYrOC9GRHNCOGhGUUYKMUErY0dxMDBXd21oVS9RcVhxbm5kYk1KeDQza28yVEhSVWx4YVBaNW90WXhBQVlrM3U1TUtTQlZEWk51ZEdWaQpYRGpleWt6TFFKdEloSkNYbENmVTc2QmNLL0VyM0NKbytsekFCK0FMazZ5OXVhYS8zNnJmWllvWkVEYkpPWUN0Cm5SRU9OT3Y0VUpVZkpmSlRyUU5adFFLQmdRQ2YrYVJrNkJxRjJXWXFsZm4wNmE0ckFIc0xWZnhQRktCNmh5akIKMnlFaUZnVHBkaU1Obnl6OTVEOGRJZ042WFhDZlg0YzBPenJqNHNqd0dIQ0hZdmxRT1AxYVREd0NrMUplNEpWVgpoYjJ1NVl0TW1ZUld2bXZOd1pwZmRsQ2RoLzU3TVArbEJkUHB3R25OeWVvMm9yU1FXTjkxbzI3VFFNcldFTGJnClg5TnNrUUtCZ1FDK045N0Y1NGhtVHNNZlFQeVQ3SDNnOEJCR3FGZE9ocUxZSms0S0I0WElQSllZWDlwVzlIVk4KcjVNcm5EZU5XSWpsM3JCVjl2RmJ5b25RaC8rSC9kdHBwOVc0NTdxeHFTZXlQWUVFZzVSaEJ6K1hIdmQ2MnBBRAo0dEowbUc4NlA5WklQUU5tNVNGbnZ6NkpDbmplMWFtdG9NRS9YTytsUFFuL1BGS2tyWHN0a2c9PQotLS0tLUVORCBSU0EgUFJJVkFURSBLRVktLS0tLQo=
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURYVENDQWtXZ0F3SUJBZ0lCQVRBTkJna3Foa2lHOXcwQkFRc0ZBREFzTVJFd0R3WURWUVFLRXdoRmMzQmgKYkdsbGNqRVhNQlVHQTFVRUF4TU9hRzVqTFhkbFltaHZiMnN0WTJFd0lCY05Nall4TWpJM01URXhOekk0V2hnUApNakV5TmpFeU1ETXhNakUzTWpoYU1DMHhLekFwQmdOVkJBTVRJbWh1WXkxM1pXSm9iMjlyTFhObGNuWnBZMlV1CmFHNWpMWE41YzNSbGJTNXpkbU13Z2dFaU1BMEdDU3FHU0liM0RRRUJBUVVBQTRJQkR3QXdnZ0VLQW9JQkFRQysKdUZNeDhjNk5tcG5PY3hLSGRpanlXeGZaMjljRVFNME9pQkFhWlpOLzFTRzF1SFA5SGMreE83TGNGNys0RXNJaQpobUtSVXdveUMzVElVUzZFaTQ3ZW9JN0ZGVGxLcGZDU2tyeTAyT0YwMDIwa2RpbkdBU09JRS9JQ1JGNk9TQ0FPCm5XekFEQ3VUR0NCSHU5cjBrVkNEcnpXeGxkUHN6d1NMN2dFRnExVUNPazluZ1U1enArRkRrM3A1TWs0VDZwUGcKdFlFTVo1N1VHOHQ4dE83SjcrZVJkcXJJZUVneGZuV25nTDV1bXE2MjZyRXNVOVlROGlpWE5ETGg1QVAza1ZBYwpEc0dZdlNnRWJUTnY2REdkbks4RTRJUEdySkt6b3JDUnlER2I4UzQvZi9EeVN0ei9WK1poa1h6RWhSczMyOVZvCkZXVzdYZ1A3RHNsc0xObkh6QTFKQWdNQkFBR2pnWVl3Z1lNd0RnWURWUjBQQVFIL0JBUURBZ1dnTUJNR0ExVWQKSlFRTU1Bb0dDQ3NHQVFVRkJ3TUJNQXdHQTFVZEV3RUIvd1FDTUFBd0h3WURWUjBqQkJnd0ZvQVVGajJKYU5MRQpJZkRKNDJPZS9QZnY3dWg0bVZRd0xRWURWUjBSQkNZd0pJSWlhRzVqTFhkbFltaHZiMnN0YzJWeWRtbGpaUzVvCmJtTXRjM2x6ZEdWdExuTjJZekFOQmdrcWhraUc5dzBCQVFzRkFBT0NBUUVBcW0rSHhKK0xWMFEwS3hvV0gvNE8KUzdhdXpuQVliVzBveWJkdUE0ZHNJTThreWlFWEZZeFBQTjJOTlV3bU5hdVYyYmNFRjRRdUluUnRVY3IxZ2FjRApwc2UzSzg0WEJ5Sk12UjdGalZNaWovNGorTVJTaXI3Q09Ha1NzcWhrU29rTjRMK0J0aGpBdlZRd2x6NytPZER6CnFnRzNNRERmM3doMWVSbngzdGhSYkRTUnd2VjBVVWlYT3E5dEZ3amtwMGtRcnlGdEk4M1RkbDhOeGJwTXgvOU0KR3QvOG93aHNkT3IrYVRrSUthdy9HWDJucXo1enJ5eTRKVlViS1JxSmZkMUZBSGRqd2tPRXJiZUk3cnhmL25UQwp4RkZDTmEwTFJCc0xHbWpOekt4VWl2clRyN05SbzlZanFwdHp3N1lEV1YvYzZVRXIrTzEwVGNWKzRyZUIwVC9FCmNRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFb3dJQkFBS0NBUUVBdnJoVE1mSE9qWnFaem5NU2gzWW84bHNYMmR2WEJFRE5Eb2dRR21XVGY5VWh0Ymh6Ci9SM1BzVHV5M0JlL3VCTENJb1ppa1ZNS01ndDB5RkV1aEl1TzNxQ094UlU1U3FYd2twSzh0TmpoZE5OdEpIWXAKeGdFamlCUHlBa1JlamtnZ0RwMXN3QXdya3hnZ1I3dmE5SkZRZzY4MXNaWFQ3TThFaSs0QkJhdFZBanBQWjRGTwpjNmZoUTVONmVUSk9FK3FUNExXQkRHZWUxQnZMZkxUdXllL25rWGFxeUhoSU1YNTFwNEMrYnBxdXR1cXhMRlBXCkVQSW9selF5NGVRRDk1RlFIQTdCbUwwb0JHMHpiK2d4blp5dkJPQ0R4cXlTczZLd2tjZ3htL0V1UDMvdzhrcmMKLzFmbVlaRjh4SVViTjl2VmFCVmx1MTREK3c3SmJDelp4OHdOU1FJREFRQUJBb0lCQUJkSk5xRXp1cW8zN04wVAoyRGlSWVB6OFNjeDRCc2YyYUlNRWNtRGlzNUJwVTZrV0dSVlh5VGJFeVBrTjdrTFppWG9CS2ZJLzd3LytyWmJTCnNLa095QllmQ09kL3lLTzRZSWZvNGlEN2xRVjRWZ3hjWUF2VXNrT29XY1ZVbHkzc21QdG4xYklhR2t6bXBuUlQKdDY5aU9iQW1XWm94NXJMMGNNUHIvcFIwWDVmNms3K3Ixc3RwN3hXMGw1SFlqU1k0S1JPLzJ4aVp4UjF2ZlBsTQp0R2VuZHRPa2dDbCttSVI3bWlwSmZjOXFSNmNFR3VQWlhJbDBScG5oaThDNUIzaFRnN2NUS3dkdVdlMmQvYkx1CnpvNElFWkxjZDRURkZZRmh6cHdweVBNbmZTNUNITE1rS0xaYVh2Q05BNm13VXJmdmVsOUpaU1NRblY3NjNRbWMKQ3NTVWtGMENnWUVBdzNWYlNxQlduUVR0VjJ0dHhWR2pjc3FjUUxlUW9DWW45SlpOdHJZbllxK0tZd2VXSjhKSgpEV2lPTC9lZFhZRFVPcmR3YVYwUVN5UWZNTll5amRuOTZsS1hZV005OHlrSHhpOURHMGNTZ0wyYk5RN21qYk94CkZ1aGlvUVBNM0tQQ3kvRE04SVVBWURFQm5TTnlDWGtZZjFpanRNelV4b0NrTkkyTS96VjhCSDBDZ1lFQStjcysKQUxiTDN5NnYwbTd6V1I3alB0L3JycVVJMlZwa043L200M251NFJsVENrRkxndUhpT29vWUVyd2ZucHZmakx1eQpaQmd0cDVtdFNsZGRGdlQ4TW9YNUNrWEpBTG0xekkvbU84QkR3c1NtWnUvZXRaWVRzR1RJZWI3SWkwekJONDI4CjI5RXhOaERUa0Z3cmhkOGFCd0ZSa29vcWNtcGphaDZ1Qys3TlFiMENnWUIwVzk0UUxDbkQ2bFg5RC9oV1dvYUsKWlBIbVdTRmhKYlh0bHJrSEI2T2t6VW4rTUZzRXFsWGhCSmg1RjlqMy9DVGNHNjV4R3pVQzlxc1c0TDFSMHkrbApHcXdDRHhtbk00cnNRZUNhVVpKRFVCMGcxaEVNMUtlZE1wVGN0QzEyUUl0TDY3dWxpQmcwSzVpQldzT2R2aGlHClgxZDkzOTdmbVYrbjVZakZ1YXB0NVFLQmdRRHVEK2dRa0NZdWx2VVVMWStZb1JwY1l0WGdCUU13K3JmR2RncmIKUXVzSjlyT3djMWcrN1g1STRqRmRNWk5FK3pNTGtockswRXc2amZpY2dEU0UyNGk3c2ZrTjlFSkRnYm9rc2dQdgpjQ1prS2p5WW9BVDF0SWtoTkh2bm80N0hTNmhkaEtTNExsK2pNbGdmSGVpUTFuYWN0SUlFa2M4d2FmcERPZWdRCkVVL25WUUtCZ0dtQmlEejY4YlpBRnpDSUF3Nno5NVQwV2lBQlhvZzVPc3JRc2FMN3hUWHd5QnpxVHFSRzZVSnoKZjhPU2lVY0luWnp6RXk0cHNWMHlCeFhCNFBIVXpaWC9PZFo2OWxmamNnSVZJVnM3UldDY21UUEpOTkhZNFZJcQpwVEY1NFJ4L0hnZDcwNEJFQS9CcEg3OG5hUWFZckNVSDVWSElvdDJwcFpIbmM2NmNHNEl0Ci0tLS0tRU5EIFJTQSBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  creationTimestamp: "2026-12-27T12:17:28Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:ca.crt: {}
        f:ca.key: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:type: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:28Z"
  name: hnc-webhook-ca
  namespace: hnc-system
  resourceVersion: "286"
  uid: d24dea55-80d0-4b14-82ae-49a2c637eb0c
type: Opaque
---
apiVersion: v1
data:
  value: ZXhhbXBsZQ==
kind: Secret
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Secret","metadata":{"annotations":{},"name":"private","namespace":"shop"},"stringData":{"value":"example"}}
  creationTimestamp: "2026-12-27T12:17:35Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:type: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: private
  namespace: shop
  resourceVersion: "512"
  uid: 0bb217e9-63dc-4bc9-864e-1b9c5ed2e22b
type: Opaque
---
apiVersion: v1
data:
  value: ZXhhbXBsZQ==
kind: Secret
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Secret","metadata":{"annotations":{"propagate.hnc.x-k8s.io/treeSelect":"cart"},"name":"registry","namespace":"shop"},"stringData":{"value":"example"}}
    propagate.hnc.x-k8s.io/treeSelect: cart
  creationTimestamp: "2026-12-27T12:17:35Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:value: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:propagate.hnc.x-k8s.io/treeSelect: {}
      f:type: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: registry
  namespace: shop
  resourceVersion: "508"
  uid: b357ec45-ccbf-4e0b-bd9e-6dab2bc6093c
type: Opaque
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: archive
  resourceVersion: "527"
  uid: 588aa691-a442-4cdb-bf68-fb894582f7c8
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: cart-dev
  resourceVersion: "526"
  uid: a93af3e6-6ae4-4c3f-9453-421d1658817c
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: cart
  resourceVersion: "523"
  uid: 9f4aee7e-cc58-42df-ae2a-a77d9401da0a
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: checkout
  resourceVersion: "522"
  uid: 58308b5b-6f53-41e0-9568-bc41ae0f60b0
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: legacy
  resourceVersion: "524"
  uid: bf2cd842-36c6-43a4-9ea7-67f246071238
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: ops
  resourceVersion: "525"
  uid: 3375cbcb-f3ec-447b-86e1-279a756d5f2b
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:policyTypes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: search
  resourceVersion: "528"
  uid: 0a042d88-b890-434c-9c99-e1bb77e9fc72
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy","metadata":{"annotations":{},"name":"deny-ingress","namespace":"shop"},"spec":{"podSelector":{},"policyTypes":["Ingress"]}}
  creationTimestamp: "2026-12-27T12:17:35Z"
  generation: 1
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:policyTypes: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:35Z"
  name: deny-ingress
  namespace: shop
  resourceVersion: "521"
  uid: e2f0240d-a317-4b58-b3fe-453ac7bc3c25
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: defaults
  namespace: archive
  resourceVersion: "345"
  uid: 83d6c0f2-699b-4961-8cf3-5219480c6e94
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: defaults
  namespace: cart-dev
  resourceVersion: "412"
  uid: bcbd8c2c-094e-4e20-8fdd-fb686fd61e57
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: defaults
  namespace: cart
  resourceVersion: "381"
  uid: 77b39b95-8082-4afd-96ee-25973a7ce694
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: defaults
  namespace: checkout
  resourceVersion: "428"
  uid: bcebf42e-9cca-4677-83d9-de460cfd5f64
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:34Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:34Z"
  name: defaults
  namespace: legacy
  resourceVersion: "456"
  uid: 9c7de8e8-cd1c-4811-823e-f7fa4dc6bba1
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:32Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: defaults
  namespace: ops
  resourceVersion: "343"
  uid: 0a6f16a5-0420-4a02-bde5-64bf45e2fce0
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  creationTimestamp: "2026-12-27T12:17:33Z"
  labels:
    app.kubernetes.io/managed-by: hnc.x-k8s.io
    hnc.x-k8s.io/inherited-from: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
          f:hnc.x-k8s.io/inherited-from: {}
      f:spec:
        f:limits: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:33Z"
  name: defaults
  namespace: search
  resourceVersion: "397"
  uid: a65a4ef7-caab-4a2d-86ab-a3ebf737f218
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"LimitRange","metadata":{"annotations":{},"name":"defaults","namespace":"shop"},"spec":{"limits":[{"defaultRequest":{"cpu":"100m"},"type":"Container"}]}}
  creationTimestamp: "2026-12-27T12:17:32Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:limits: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-27T12:17:32Z"
  name: defaults
  namespace: shop
  resourceVersion: "337"
  uid: dd0c6b89-ab1d-4491-80f9-f4a5936f435b
spec:
  limits:
  - defaultRequest:
      cpu: 100m
    type: Container
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io
  namespace: archive
  resourceVersion: "557"
  uid: 0f69bf5a-d4f4-4c80-b67c-78bbb9cf4275
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "0"
    requests.cpu: "0"
    secrets: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used:
          .: {}
          f:pods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: archive
  resourceVersion: "578"
  uid: e03cbf09-5b35-4ca8-9ea1-d8784ae85b4a
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop,cart
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:used:
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-apiserver
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:43Z"
  name: hrq.hnc.x-k8s.io
  namespace: cart-dev
  resourceVersion: "602"
  uid: 2541196c-fe14-46b4-84f1-8c8db1d206c7
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "5"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "5"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "0"
    requests.cpu: 100m
    secrets: "2"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:used:
          f:pods: {}
    manager: kube-apiserver
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:43Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: cart-dev
  resourceVersion: "604"
  uid: 921b3118-882d-43fa-984f-b3be748f5af3
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "1"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop,cart
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io
  namespace: cart
  resourceVersion: "586"
  uid: 66e149c5-d7f9-41a7-80ec-ff5d1987dc35
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "5"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "5"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "2"
    requests.cpu: "0"
    secrets: "1"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used:
          .: {}
          f:pods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: cart
  resourceVersion: "576"
  uid: db338480-545d-4160-bf55-b8eaec094cf4
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop,cart
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io
  namespace: checkout
  resourceVersion: "585"
  uid: e92dfc66-6d54-4b86-b685-ccec56662928
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "5"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "5"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "0"
    requests.cpu: "0"
    secrets: "1"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used:
          .: {}
          f:pods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: checkout
  resourceVersion: "574"
  uid: f9f8d278-259c-4c58-8744-c6c1132f6e1b
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io
  namespace: legacy
  resourceVersion: "556"
  uid: 7ca65a18-ec0f-49f7-8c0b-8d8857011082
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "0"
    requests.cpu: "0"
    secrets: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used:
          .: {}
          f:pods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: legacy
  resourceVersion: "573"
  uid: c39cfa55-351d-4da2-80da-679de09989dd
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io
  namespace: ops
  resourceVersion: "560"
  uid: d6a4e7c5-c1c6-4c60-af3a-81a281e78fe0
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "0"
    requests.cpu: "0"
    secrets: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used:
          .: {}
          f:pods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: ops
  resourceVersion: "579"
  uid: 3f4793ec-a131-4616-b839-ac5ac3e87146
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io
  namespace: search
  resourceVersion: "558"
  uid: 4bed4f7b-fdc2-45ca-bb15-d9409f1cd458
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "0"
    requests.cpu: "0"
    secrets: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used:
          .: {}
          f:pods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: search
  resourceVersion: "575"
  uid: efec4d92-e375-4678-b448-faa63d59c4a2
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:requests.cpu: {}
          f:secrets: {}
        f:used:
          .: {}
          f:count/subnamespaceanchors.hnc.x-k8s.io: {}
          f:secrets: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:used:
          f:requests.cpu: {}
    manager: kube-apiserver
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:43Z"
  name: hrq.hnc.x-k8s.io
  namespace: shop
  resourceVersion: "597"
  uid: 3659036f-0bc4-4045-8b36-c6f2d74a3b11
spec:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
status:
  hard:
    count/subnamespaceanchors.hnc.x-k8s.io: "7"
    requests.cpu: 2500m
    secrets: "8"
  used:
    count/subnamespaceanchors.hnc.x-k8s.io: "4"
    requests.cpu: 100m
    secrets: "2"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hnc.x-k8s.io/quota-holders: shop
    propagate.hnc.x-k8s.io/none: "true"
  creationTimestamp: "2026-12-27T12:17:41Z"
  labels:
    hnc.x-k8s.io/hrq: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:hnc.x-k8s.io/quota-holders: {}
          f:propagate.hnc.x-k8s.io/none: {}
        f:labels:
          .: {}
          f:hnc.x-k8s.io/hrq: {}
      f:spec:
        f:hard:
          .: {}
          f:pods: {}
        f:scopes: {}
    manager: espalier
    operation: Update
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:hard:
          .: {}
          f:pods: {}
        f:used: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:41Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:used:
          f:pods: {}
    manager: kube-apiserver
    operation: Update
    subresource: status
    time: "2026-12-27T12:17:43Z"
  name: hrq.hnc.x-k8s.io-jobs
  namespace: shop
  resourceVersion: "599"
  uid: 9c29c00c-9a0e-49f6-83bb-2b76ede960c3
spec:
  hard:
    pods: "3"
  scopes:
  - Terminating
status:
  hard:
    pods: "3"
  used:
    pods: "1"
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    kubernetes.io/limit-ranger: 'LimitRanger plugin set: cpu request for container
      main'
  creationTimestamp: "2026-12-27T12:17:43Z"
  generation: 1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:activeDeadlineSeconds: {}
        f:containers:
          k:{"name":"main"}:
            .: {}
            f:image: {}
            f:imagePullPolicy: {}
            f:name: {}
            f:resources: {}
            f:terminationMessagePath: {}
            f:terminationMessagePolicy: {}
        f:dnsPolicy: {}
        f:enableServiceLinks: {}
        f:restartPolicy: {}
        f:schedulerName: {}
        f:securityContext: {}
        f:terminationGracePeriodSeconds: {}
    manager: upgrade.test
    operation: Update
    time: "2026-12-27T12:17:43Z"
  name: migration
  namespace: cart-dev
  resourceVersion: "605"
  uid: 1bad736e-b4da-4ea2-9bfe-a51fc67ba7ab
spec:
  activeDeadlineSeconds: 3600
  containers:
  - image: example.com/job
    imagePullPolicy: Always
    name: main
    resources:
      requests:
        cpu: 100m
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-74vlq
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-74vlq
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  phase: Pending
  qosClass: Burstable
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    kubernetes.io/limit-ranger: 'LimitRanger plugin set: cpu request for container
      main'
  creationTimestamp: "2026-12-27T12:17:43Z"
  generation: 1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:activeDeadlineSeconds: {}
        f:containers:
          k:{"name":"main"}:
            .: {}
            f:image: {}
            f:imagePullPolicy: {}
            f:name: {}
            f:resources: {}
            f:terminationMessagePath: {}
            f:terminationMessagePolicy: {}
        f:dnsPolicy: {}
        f:enableServiceLinks: {}
        f:restartPolicy: {}
        f:schedulerName: {}
        f:securityContext: {}
        f:terminationGracePeriodSeconds: {}
    manager: upgrade.test
    operation: Update
    time: "2026-12-27T12:17:43Z"
  name: report
  namespace: shop
  resourceVersion: "600"
  uid: 43fa9857-3d67-43d9-bc5c-5043b11ffbbd
spec:
  activeDeadlineSeconds: 3600
  containers:
  - image: example.com/job
    imagePullPolicy: Always
    name: main
    resources:
      requests:
        cpu: 100m
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-z48bm
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-z48bm
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  phase: Pending
  qosClass: Burstable
