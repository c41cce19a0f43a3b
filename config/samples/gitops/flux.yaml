# For Flux only. Paths are relative to this folder, as the top of the repository.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: tree
  namespace: shop
spec:
  sourceRef: {kind: GitRepository, name: shop}
  path: ./tree
  interval: 10m
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: cart
  namespace: shop
spec:
  sourceRef: {kind: GitRepository, name: shop}
  path: ./cart
  interval: 10m
  prune: true
  dependsOn:
  - name: tree
