# The namespace that Espalier runs in. If empty, it is the release's namespace, or hnc-system if that is "default".
namespace: ""
# Set to false when you render manifests for a namespace that already exists. `helm install` checks that by itself.
createNamespace: true

image:
  # A placeholder: push the image to your own registry, and name it here.
  repository: espalier/manager
  # Empty means the chart's appVersion.
  tag: ""
  # A digest, as in sha256:... If set, it is used instead of the tag.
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
# Namespaces whose whole name matches this RE2 pattern are excluded in the same way.
excludedNamespaceRegex: ""
# If set, only namespaces whose whole name matches are managed.
includedNamespaceRegex: ""
# If set, a namespace becomes managed only if it matches this label selector, such as "espalier=on" or "!legacy".
namespaceSelector: ""

# RE2 patterns for the keys of namespace labels and annotations that flow down a tree, such as 'example\.com/.*'.
managedNamespaceLabels: []
managedNamespaceAnnotations: []
# The keys of labels and annotations that are not copied from a source to its copies.
unpropagatedLabels: []
unpropagatedAnnotations: []
# An object that has one of these labels, written as key=value, is not propagated.
noPropagationLabels: [cattle.io/creator=norman]
# How long the manager keeps a copy that was restored from a backup while its source is still missing.
restoreGrace: 20s

hrq:
  # Set to false to stop enforcing hierarchical quotas.
  enabled: true
  # How soon a namespace's objects are recounted after its usage has changed.
  syncInterval: 1m

certificates:
  # Where the webhooks' certificate comes from: selfSigned, secret, certManager or files.
  mode: selfSigned
  # For selfSigned: how long the certificate and its CA last, and how long before their end they are renewed.
  # An empty renewBefore means a third of duration.
  duration: 8760h
  caDuration: 87600h
  renewBefore: ""
  # For secret: the name of your Secret, in Espalier's namespace.
  secretName: hnc-webhook-tls
  # For files: the folder that you mount with manager.extraVolumes and manager.extraVolumeMounts.
  dir: /certs
  # For secret and files: have the manager publish your ca.crt in the webhook configurations.
  injectCA: true
  # How long a replaced CA stays in the webhook configurations.
  caOverlap: 10m
  # For certManager: your own issuer, as in {kind: ClusterIssuer, name: corporate}. If empty, the chart sets up a private CA.
  issuerRef: {}

rbac:
  # Let the built-in edit role write SubnamespaceAnchors, as admin does.
  editorsWriteAnchors: false
  # Let every signed-in user read the HNCConfiguration. The plugin needs that for --dry-run.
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
  # If empty, the replicas are spread over nodes and zones where possible.
  topologySpreadConstraints: []
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  # Set to true if the control plane cannot reach pod addresses. The namespace must then allow privileged pods.
  hostNetwork: false
  ports: {webhook: 9443, metrics: 8080, health: 8081}
  # The address that the webhook server listens on. Empty means all.
  webhookHost: ""
  # Serve Go profiles here, as in 127.0.0.1:6060.
  pprofAddress: ""
  debugLogs: false
  # noWebhooks runs only the controllers, and webhooksOnly only the webhooks. You must then run the other half yourself.
  noWebhooks: false
  webhooksOnly: false
  leaderElection:
    enabled: true
    id: controller-leader-election-helper
    leaseDuration: 15s
  # How long a replica keeps answering webhook requests after it is told to stop, so that the API servers can switch to another.
  shutdownDelay: 5s
  terminationGracePeriodSeconds: 30
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# FlowSchemas keep the manager's urgent requests (lease renewals, and those that a webhook waits for) from queuing
# behind its bulk writes in the API server.
flowSchemas:
  enabled: true

monitoring:
  # Export hnc_namespace_info, one series for each namespace, and record usage by team from it.
  namespaceInfo: true
  # Objects for the Prometheus Operator and for Grafana's sidecar. serviceMonitor and prometheusRule need the Prometheus Operator's CRDs.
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

# This key is accepted so that values for HNC's chart still work. It has no effect, because every replica serves the webhooks.
ha: {}

# Add-ons to install: pod-security, network-isolation, network-isolation-by-team, root-label, ambassador,
# aws-load-balancer-controller, or one of your own.
# Under each name, `enabled: true` installs it, and the other keys are merged over its spec. See docs/tasks/platform/addons.md.
# pod-security also takes a level, and one for each subtree: {level: restricted, subtreeLevels: {storage: privileged}}.
# network-isolation-by-team also takes how many levels below the root the teams are: {teamLevel: 2}. The default is 1.
addons: {}
