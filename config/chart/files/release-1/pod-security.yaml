# As release 1 shipped it, for templates/addons-handover.yaml. Never change it.
spec:
  targets:
    namespaceSelector: {}
    exclude: []
  namespaceLabels:
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/enforce-version: latest
    pod-security.kubernetes.io/warn: restricted
    pod-security.kubernetes.io/warn-version: latest
