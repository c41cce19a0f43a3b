# The anchor lives in the parent. It is applied, and awaited, before anything in its namespace.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: SubnamespaceAnchor
metadata:
  name: shop-cart
  namespace: shop
  annotations:
    # The wave is enough for a cluster-wide Argo CD. One that is limited to certain namespaces needs an Application for each folder.
    argocd.argoproj.io/sync-wave: "-1"
    # Deleting an anchor deletes its namespace, so a file that goes missing must not do it.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
