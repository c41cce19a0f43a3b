# Every managed namespace is labelled with the root of its tree, so that OpenCost or a cloud's bill can be grouped by team.
# The label follows moves, and tenants cannot change it. It needs no account, and nothing cluster-wide.
#
# The key has only small letters and an underscore. Prometheus rewrites dots, hyphens and slashes in a key, and
# some clouds refuse dots and slashes. It was not run against OpenCost or a cloud.
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: root-label
spec:
  targets:
    namespaceSelector: {}
    exclude: []
  namespaceLabels:
    hnc_root: $(ROOT)
