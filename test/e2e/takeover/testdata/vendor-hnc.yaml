# A highly available HNC as part of a vendor's product, with every name changed. The webhooks have no rules, so nothing calls them.
apiVersion: v1
kind: Namespace
metadata: {name: vendor, labels: {control-plane: controller-manager}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: acme-trees
  namespace: vendor
  annotations: {meta.helm.sh/release-name: acme, meta.helm.sh/release-namespace: vendor}
spec:
  selector: {matchLabels: {app: trees}}
  template:
    metadata: {labels: {app: trees}}
    spec:
      serviceAccountName: acme
      containers:
      - {name: proxy, image: registry.example.com/proxy, args: [--listen=:8443]}
      - {name: trees, image: registry.example.com/trees, args: [--no-webhooks, --excluded-namespace=vault]}
      volumes: [{name: cert, secret: {secretName: acme-cert}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: acme-hooks, namespace: vendor}
spec:
  selector: {matchLabels: {app: hooks}}
  template:
    metadata: {labels: {app: hooks}}
    spec:
      serviceAccountName: acme
      containers: [{name: trees, image: registry.example.com/trees, args: [--webhooks-only]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: acme-console, namespace: vendor}
spec:
  selector: {matchLabels: {app: console}}
  template:
    metadata: {labels: {app: console}}
    spec:
      serviceAccountName: acme
      containers: [{name: manager, image: registry.example.com/console}]
---
apiVersion: v1
kind: Service
metadata: {name: acme-hooks, namespace: vendor}
spec: {selector: {app: hooks}, ports: [{port: 443}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: acme-hnc-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: acme-hnc-manager}
subjects: [{kind: ServiceAccount, name: acme, namespace: vendor}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: acme-console}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: acme, namespace: vendor}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: acme-hnc-admin-role
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules: [{apiGroups: [hnc.x-k8s.io], resources: ["*"], verbs: ["*"]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: acme-validating}
webhooks:
- name: subnamespaceanchors.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: acme-hooks, namespace: vendor}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: acme-mutating}
webhooks:
- name: namespacelabel.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: acme-hooks, namespace: vendor}}
- name: console.acme.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: acme-console, namespace: vendor}}
