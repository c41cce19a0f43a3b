# Where Espalier runs. Empty means the release's namespace, or hnc-system in place of "default".
namespace: ""
# Set to false when you render manifests for a namespace that already exists. `helm install` looks for itself.
createNamespace: true

image:
  # A placeholder: push the image to your own registry, and name it here.
  repository: espalier/manager
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which outranks the tag.
  digest: ""
  imagePullPolicy: IfNotPresent
# As in a pod: [{name: my-registry}].
imagePullSecrets: []

serviceAccount:
  # Set to false to bring your own. The chart still binds its roles to it.
  create: true
  name: hnc-controller-manager
  annotations: {}

# Namespaces that are never managed, and that the manager's account cannot write to. Espalier's own is always among them.
hncExcludeNamespaces: [kube-system, kube-public, kube-node-lease]
# The same, by an RE2 pattern for the whole name.
excludedNamespaceRegex: ""
# If set, only namespaces whose whole name matches are managed.
includedNamespaceRegex: ""
# If set, only namespaces with matching labels join, as in "espalier=on" or "!legacy".
namespaceSelector: ""

# Patterns for the keys of namespace labels and annotations that flow down a tree.
managedNamespaceLabels: []
managedNamespaceAnnotations: []
# Keys that are left off copies.
unpropagatedLabels: []
unpropagatedAnnotations: []
# key=value labels that keep a source from propagating.
noPropagationLabels: [cattle.io/creator=norman]
# How long a restored copy may wait for its source.
restoreGrace: 20s

hrq:
  # Hierarchical quotas.
  enabled: true
  # How often their usage is recounted.
  syncInterval: 1m

certificates:
  # selfSigned, secret, certManager or files.
  mode: selfSigned
  # selfSigned: the lifetimes. An empty renewBefore is a third of the duration.
  duration: 8760h
  caDuration: 87600h
  renewBefore: ""
  # secret: your Secret, in Espalier's namespace.
  secretName: hnc-webhook-tls
  # files: the folder that you mount with manager.extraVolumes and manager.extraVolumeMounts.
  dir: /certs
  # secret and files: publish ca.crt in the webhook configurations.
  injectCA: true
  # How long a replaced CA stays in the webhook configurations.
  caOverlap: 10m
  # certManager: your own issuer, as in {kind: ClusterIssuer, name: corporate}. Empty makes a private CA.
  issuerRef: {}

rbac:
  # Let the built-in edit role write SubnamespaceAnchors, as admin does.
  editorsWriteAnchors: false
  # Let every signed-in user read the HNCConfiguration, which previews in kubectl hns need.
  configReadableByAll: true

manager:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  # GOMEMLIMIT, as in 400MiB. Empty means the memory limit.
  goMemLimit: ""
  nodeSelector: {}
  affinity: {}
  tolerations: []
  # Empty spreads the replicas over nodes and zones, where the scheduler can.
  topologySpreadConstraints: []
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  # For a control plane that cannot reach pod addresses. The namespace must then allow privileged pods.
  hostNetwork: false
  ports: {webhook: 9443, metrics: 8080, health: 8081}
  # The address that the webhook server listens on. Empty means all.
  webhookHost: ""
  # Serve Go profiles here, as in 127.0.0.1:6060.
  pprofAddress: ""
  debugLogs: false
  # Run only the controllers, or only admission. Something else must then run the other half.
  noWebhooks: false
  webhooksOnly: false
  leaderElection:
    enabled: true
    id: controller-leader-election-helper
    leaseDuration: 15s
  # How long a stopping replica goes on answering, while the API servers learn that it is leaving.
  shutdownDelay: 5s
  terminationGracePeriodSeconds: 30
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Keep lease renewals and the requests that admission waits for out of the queue of bulk writes.
flowSchemas:
  enabled: true

# Objects for the Prometheus Operator and for Grafana's sidecar. The first two need the operator's CRDs.
monitoring:
  serviceMonitor:
    enabled: false
    interval: 30s
    # Labels that your Prometheus selects on, as in {release: kube-prometheus-stack}.
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    # Labels that Grafana's sidecar selects on.
    labels: {grafana_dashboard: "1"}

# Accepted from HNC's chart, and ignored: every replica answers admission.
ha: {}

# Add-ons to install: pod-security, network-isolation, ambassador, aws-load-balancer-controller, or one of your own.
# Under each name, `enabled: true` installs it, and the other keys are merged over its spec. See docs/addons.md.
addons: {}
