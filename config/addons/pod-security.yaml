# Every managed namespace enforces the baseline Pod Security Standard and warns at restricted, from its creation.
# Excluded namespaces, such as kube-system, are untouched. It needs no account, and nothing cluster-wide.
#
# These labels replace a namespace's own values, stricter ones too. Pods that already run are not evicted.
# A subtree that needs another level, such as that of a storage driver, gets it like this. The nearest one wins:
#
#   subtreeLabels:
#     storage: {pod-security.kubernetes.io/enforce: privileged}
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata:
  name: pod-security
spec:
  targets:
    namespaceSelector: {}
    exclude: []
  # Levels are privileged, baseline and restricted. Versions are latest, or a release such as v1.30.
  namespaceLabels:
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/enforce-version: latest
    pod-security.kubernetes.io/warn: restricted
    pod-security.kubernetes.io/warn-version: latest
