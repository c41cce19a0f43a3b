# There is no Namespace here: the anchor makes it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cart
  namespace: shop-cart
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cart
  namespace: shop-cart
data:
  currency: EUR
