# The objects that ana writes: sources, and some that stay where they are.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop, labels: {app: shop}, annotations: {example.com/note: kept on copies}}
data: {value: inherited}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: notes-local, namespace: shop}
data: {value: excluded by name}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: own, namespace: cart-dev}
data: {value: in a leaf}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: shop, annotations: {propagate.hnc.x-k8s.io/treeSelect: cart}}
stringData: {value: example}
---
apiVersion: v1
kind: Secret
metadata: {name: private, namespace: shop}
stringData: {value: example}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: deployer, namespace: shop}
rules: [{apiGroups: [apps], resources: [deployments], verbs: [get, update]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny-ingress, namespace: shop}
spec: {podSelector: {}, policyTypes: [Ingress]}
