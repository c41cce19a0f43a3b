---
# Source: espalier/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
    control-plane: controller-manager
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    helm.sh/resource-policy: keep

---
# Source: espalier/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hnc-controller-manager
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
spec:
  maxUnavailable: 1
  # A replica that is not ready answers nothing, so it need not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: espalier
      control-plane: controller-manager

---
# Source: espalier/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "hnc-controller-manager"
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier

---
# Source: espalier/templates/addons.yaml
# Helm cannot install an object along with its CRD, so the manager makes the Addons from this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hnc-chart-addons
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
data:
  addons.json: "{}"

---
# Source: espalier/templates/addons-handover.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addonhandovers.chart.hnc.x-k8s.io
  labels:
    app.kubernetes.io/name: espalier
spec:
  group: chart.hnc.x-k8s.io
  names: {kind: AddonHandover, listKind: AddonHandoverList, plural: addonhandovers, singular: addonhandover}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: This kind has no objects. That it is served tells Espalier's chart that the manager looks after the chart's Addons.

---
# Source: espalier/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: espalier
  name: addons.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: Addon
    listKind: AddonList
    plural: addons
    singular: addon
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.enabled
      name: Enabled
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.targets
      name: Targets
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .spec.home.namespace
      name: Home
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: Addon gives a tool its rights, objects and namespace labels in
          the namespaces that it targets, and nowhere else.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: |-
              AddonSpec says what an add-on places, and where. In the keys and strings of Objects and NamespaceLabels,
              $(NAMESPACE), $(ROOT) and $(HOME) stand for the target, its root and the home, and $$( for a literal $(.
              $(ROOT+1) stands for the target's ancestor one level below the root, such as a team in a department, $(ROOT+2) for
              the next, and so on. If it has no ancestor at that level, the variable stands for the target.
            properties:
              copyFromHome:
                description: |-
                  CopyFromHome names Secrets and ConfigMaps in the home. Each is copied to the targets as it is, and kept in sync.
                  Whoever writes the Addon must be allowed to get them.
                items:
                  description: AddonSource names an object in an add-on's home.
                  properties:
                    kind:
                      description: Kind is Secret or ConfigMap.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    name:
                      description: Name is the name of the Secret or ConfigMap in
                        the home. Its copies have the same name.
                      maxLength: 253
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 16
                type: array
              enabled:
                default: true
                description: |-
                  Enabled says whether the add-on is in effect. With false, the manager removes everything that the add-on placed. Leave this
                  field out of manifests, so that applying one again does not enable an add-on that somebody has disabled.
                type: boolean
              home:
                description: Home is the namespace that the add-on's tool runs in,
                  and the ServiceAccount that it runs as.
                properties:
                  create:
                    default: true
                    description: Create lets the manager create the home if it does
                      not exist. With false, the add-on waits until somebody else
                      does.
                    type: boolean
                  namespace:
                    description: Namespace is the name of the home. Espalier never
                      deletes it.
                    type: string
                  rules:
                    description: Rules are granted to the ServiceAccount in the home
                      itself, for example for leader election.
                    items:
                      description: |-
                        PolicyRule holds information that describes a policy rule, but does not contain information
                        about who the rule applies to or which namespace the rule applies to.
                      properties:
                        apiGroups:
                          description: |-
                            apiGroups is the name of the APIGroup that contains the resources.  If multiple API groups are specified, any action requested against one of
                            the enumerated resources in any API group will be allowed. "" represents the core API group and "*" represents all API groups.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        nonResourceURLs:
                          description: |-
                            nonResourceURLs is a set of partial urls that a user should have access to.  *s are allowed, but only as the full, final step in the path
                            Since non-resource URLs are not namespaced, this field is only applicable for ClusterRoles referenced from a ClusterRoleBinding.
                            Rules can either apply to API resources (such as "pods" or "secrets") or non-resource URL paths (such as "/api"),  but not both.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        resourceNames:
                          description: resourceNames is an optional white list of
                            names that the rule applies to.  An empty set means that
                            everything is allowed.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        resources:
                          description: resources is a list of resources this rule
                            applies to. '*' represents all resources.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        verbs:
                          description: verbs is a list of Verbs that apply to ALL
                            the ResourceKinds contained in this rule. '*' represents
                            all verbs.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - verbs
                      type: object
                    type: array
                  serviceAccount:
                    description: |-
                      ServiceAccount is the account that gets the add-on's rights. The manager creates it in the home, or uses an
                      existing one without changing it.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are set on the ServiceAccount, for
                          example for a cloud's workload identity.
                        type: object
                      name:
                        description: Name is the name of the ServiceAccount. It defaults
                          to the name of the Addon.
                        type: string
                    type: object
                required:
                - namespace
                type: object
              namespaceLabels:
                additionalProperties:
                  type: string
                description: NamespaceLabels are set on each target from its creation.
                  They win over managed labels.
                maxProperties: 256
                type: object
              objects:
                description: Objects are manifests of namespaced kinds, placed in
                  each target. They win over inherited objects.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 100
                type: array
              rules:
                description: Rules are granted to the home's ServiceAccount in each
                  target, and nowhere else.
                items:
                  description: |-
                    PolicyRule holds information that describes a policy rule, but does not contain information
                    about who the rule applies to or which namespace the rule applies to.
                  properties:
                    apiGroups:
                      description: |-
                        apiGroups is the name of the APIGroup that contains the resources.  If multiple API groups are specified, any action requested against one of
                        the enumerated resources in any API group will be allowed. "" represents the core API group and "*" represents all API groups.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    nonResourceURLs:
                      description: |-
                        nonResourceURLs is a set of partial urls that a user should have access to.  *s are allowed, but only as the full, final step in the path
                        Since non-resource URLs are not namespaced, this field is only applicable for ClusterRoles referenced from a ClusterRoleBinding.
                        Rules can either apply to API resources (such as "pods" or "secrets") or non-resource URL paths (such as "/api"),  but not both.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resourceNames:
                      description: resourceNames is an optional white list of names
                        that the rule applies to.  An empty set means that everything
                        is allowed.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: resources is a list of resources this rule applies
                        to. '*' represents all resources.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    verbs:
                      description: verbs is a list of Verbs that apply to ALL the
                        ResourceKinds contained in this rule. '*' represents all verbs.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - verbs
                  type: object
                type: array
              subtreeLabels:
                additionalProperties:
                  additionalProperties:
                    type: string
                  type: object
                description: |-
                  SubtreeLabels overrides values of namespaceLabels in parts of a tree. It maps a namespace's name to the values for
                  that namespace and its descendants. A target uses the nearest entry at or above it. Only an operator may create a
                  namespace that is named here, unless its entry sets nothing but the restricted Pod Security level.
                maxProperties: 1000
                type: object
              targets:
                description: Targets are the namespaces that get the rules, labels
                  and objects.
                properties:
                  exclude:
                    description: Exclude leaves out these namespaces and their descendants,
                      even if subtrees or namespaceSelector chooses them.
                    items:
                      type: string
                    type: array
                  namespaceSelector:
                    description: |-
                      NamespaceSelector also chooses each namespace that it matches; {} matches all. It does not see the
                      labels that add-ons set.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  subtrees:
                    description: Subtrees chooses these namespaces and all below them.
                    items:
                      type: string
                    type: array
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: The default keeps GitOps tools from taking an Addon that
              nothing has seen yet for a finished one.
            properties:
              conditions:
                description: |-
                  Conditions has the condition Ready. It is true once every target has what the spec asks for, or, for a disabled
                  add-on, once everything has been removed.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failed:
                description: Failed is the number of namespaces in which the manager
                  keeps failing to place or remove a part of the add-on.
                format: int32
                type: integer
              failures:
                description: Failures lists the first few of those failures, each
                  with its namespace and cause.
                items:
                  description: AddonFailure is one thing that an add-on cannot do
                    in one namespace.
                  properties:
                    message:
                      description: Message gives the cause.
                      type: string
                    namespace:
                      description: Namespace is the namespace in which the failure
                        happens.
                      type: string
                    reason:
                      description: Reason is Conflict, Collision, WriteRefused or
                        KindUnavailable.
                      type: string
                  required:
                  - message
                  - namespace
                  - reason
                  type: object
                type: array
              firstResourceVersion:
                description: |-
                  FirstResourceVersion is the resourceVersion at which the manager first saw the Addon. If two Addons
                  were created in the same second, the manager uses it to tell which is older.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              targets:
                description: Targets is the number of namespaces that the add-on targets,
                  not counting halted ones.
                format: int32
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, since it is the value
            of a label
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: espalier/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: espalier
  name: hierarchicalresourcequotas.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: HierarchicalResourceQuota
    listKind: HierarchicalResourceQuotaList
    plural: hierarchicalresourcequotas
    shortNames:
    - hrq
    singular: hierarchicalresourcequota
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.requestsSummary
      name: Request
      type: string
    - jsonPath: .status.limitsSummary
      name: Limit
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: HierarchicalResourceQuota limits the resources that its namespace
          and all its descendants use together.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HierarchicalResourceQuotaSpec has the fields of a ResourceQuota's
              spec.
            properties:
              hard:
                additionalProperties:
                  description: 'Quantity is an amount as it was typed: 2.5, "2.5",
                    2500m or 1Gi.'
                  x-kubernetes-preserve-unknown-fields: true
                description: Hard is the limit for each resource. It takes the same
                  resource names as a ResourceQuota.
                type: object
              scopeSelector:
                description: ScopeSelector narrows the quota to the objects that match
                  all its expressions.
                properties:
                  matchExpressions:
                    description: A list of scope selector requirements by scope of
                      the resources.
                    items:
                      description: |-
                        A scoped-resource selector requirement is a selector that contains values, a scope name, and an operator
                        that relates the scope name and values.
                      properties:
                        operator:
                          description: |-
                            Represents a scope's relationship to a set of values.
                            Valid operators are In, NotIn, Exists, DoesNotExist.
                          type: string
                        scopeName:
                          description: The name of the scope that the selector applies
                            to.
                          type: string
                        values:
                          description: |-
                            An array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty.
                            This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - operator
                      - scopeName
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              scopes:
                description: Scopes narrow the quota to the objects that match all
                  of them.
                items:
                  description: A ResourceQuotaScope defines a filter that must match
                    each object tracked by a quota
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default:
              observedGeneration: -1
            description: The default keeps GitOps tools from taking a quota that nothing
              has seen yet for a finished one.
            properties:
              conditions:
                description: Conditions has the condition Ready, which is true once
                  every namespace in the subtree enforces this spec.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              hard:
                additionalProperties:
                  description: 'Quantity is an amount as it was typed: 2.5, "2.5",
                    2500m or 1Gi.'
                  x-kubernetes-preserve-unknown-fields: true
                description: Hard is the limits in force.
                type: object
              limitsSummary:
                description: 'LimitsSummary shows "name: used/hard" for the resources
                  whose names start with "limits.".'
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              requestsSummary:
                description: 'RequestsSummary shows "name: used/hard" for the resources
                  whose names do not start with "limits.".'
                type: string
              used:
                additionalProperties:
                  description: 'Quantity is an amount as it was typed: 2.5, "2.5",
                    2500m or 1Gi.'
                  x-kubernetes-preserve-unknown-fields: true
                description: Used is the subtree's total for each limited resource.
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: espalier/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: espalier
  name: hierarchyconfigurations.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: HierarchyConfiguration
    listKind: HierarchyConfigurationList
    plural: hierarchyconfigurations
    singular: hierarchyconfiguration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parent
      name: Parent
      type: string
    - jsonPath: .spec.allowCascadingDeletion
      name: Cascading
      type: boolean
    - jsonPath: .status.conditions[0].reason
      name: Problem
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: HierarchyConfiguration places its namespace in a tree. A namespace
          has at most one, named "hierarchy".
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HierarchyConfigurationSpec says where a namespace belongs
              and what it hands down.
            properties:
              allowCascadingDeletion:
                description: AllowCascadingDeletion lets this namespace, and any below
                  it, be deleted along with its subnamespaces.
                type: boolean
              annotations:
                description: |-
                  Annotations are set on this namespace and all below it. Each key must match a --managed-namespace-annotation
                  pattern. For a subnamespace, set them on its anchor; this field only mirrors that.
                items:
                  description: MetaKVP is one label or annotation.
                  properties:
                    key:
                      description: Key is the label's or annotation's name.
                      type: string
                    mode:
                      description: |-
                        Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
                        whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
                      enum:
                      - Enforced
                      - Default
                      - Local
                      type: string
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              deletionProtection:
                description: |-
                  DeletionProtection lets nobody delete this namespace, its anchor or this object, either directly or by deleting
                  an ancestor. Descendants do not inherit it.
                type: boolean
              labels:
                description: |-
                  Labels are set on this namespace and all below it. Each key must match a --managed-namespace-label pattern.
                  For a subnamespace, set them on its anchor; this field only mirrors that.
                items:
                  description: MetaKVP is one label or annotation.
                  properties:
                    key:
                      description: Key is the label's or annotation's name.
                      type: string
                    mode:
                      description: |-
                        Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
                        whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
                      enum:
                      - Enforced
                      - Default
                      - Local
                      type: string
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              parent:
                description: |-
                  Parent is the namespace above this one. It is empty for a root. In a subnamespace it must be the namespace that
                  the anchor is in.
                type: string
              subnamespaces:
                description: |-
                  Subnamespaces limits the names, depth and lifetime of the subnamespaces below this namespace. The rules of every
                  ancestor apply too.
                properties:
                  maxDepth:
                    description: |-
                      MaxDepth is how many levels down a subnamespace may be. A HierarchyConfiguration counts from its own namespace,
                      and the HNCConfiguration counts from the root. 0 allows no subnamespaces.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  maxTTL:
                    description: MaxTTL is the longest ttl that a new subnamespace
                      may have, such as 72h or 7d. One that is created without a ttl
                      gets this one.
                    maxLength: 32
                    type: string
                  namePattern:
                    description: |-
                      NamePattern is an RE2 expression that the whole name must match.
                      $(ROOT) and $(PARENT) stand for the names of the tree's root and of the subnamespace's parent.
                      $(ROOT+1) stands for its ancestor one level below the root, such as a team in a department, $(ROOT+2) for the next,
                      and so on. If it has no ancestor at that level, the variable stands for its parent.
                    maxLength: 1024
                    type: string
                type: object
            type: object
          status:
            description: HierarchyConfigurationStatus reports a namespace's children
              and problems.
            properties:
              children:
                description: Children are the sorted names of the direct children,
                  both full namespaces and subnamespaces.
                items:
                  type: string
                type: array
              conditions:
                description: Conditions list problems only. A type can appear once
                  for each of its reasons.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that this status describes. It is absent from a subnamespace's
                  HierarchyConfiguration for as long as that is unedited and has nothing to report.
                format: int64
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be "hierarchy": a namespace has only one HierarchyConfiguration'
          rule: self.metadata.name == 'hierarchy'
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: espalier/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: espalier
  name: hncconfigurations.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: HNCConfiguration
    listKind: HNCConfigurationList
    plural: hncconfigurations
    singular: hncconfiguration
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[0].reason
      name: Problem
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          HNCConfiguration holds the cluster-wide settings. There is one, named "config".
          Whoever may update it is an operator.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HNCConfigurationSpec chooses what propagates, and restricts
              subnamespaces.
            properties:
              resources:
                description: Resources are the kinds to propagate. Roles and RoleBindings
                  propagate unless they are listed otherwise.
                items:
                  description: ResourceSpec configures one kind.
                  properties:
                    excludeNames:
                      description: |-
                        ExcludeNames are globs, such as "*-tls". A source whose name matches one is not propagated, unless it is
                        annotated propagate.hnc.x-k8s.io/all.
                      items:
                        type: string
                      type: array
                    excludeSelector:
                      description: |-
                        ExcludeSelector is a label selector. A source that matches it is not propagated, unless it is
                        annotated propagate.hnc.x-k8s.io/all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    group:
                      description: Group is the API group. You can leave it out if
                        the resource's name is unambiguous.
                      type: string
                    mode:
                      description: |-
                        Mode says what the manager does with the kind. Propagate, the default, copies every source to the descendants.
                        AllowPropagate copies only the sources that opt in with an annotation. Remove deletes all copies. Ignore leaves
                        the kind alone.
                      enum:
                      - Propagate
                      - Ignore
                      - Remove
                      - AllowPropagate
                      type: string
                    resource:
                      description: Resource is the kind's plural or singular name.
                      type: string
                    subtrees:
                      description: Subtrees limits propagation to sources in these
                        namespaces and below them. Empty means everywhere.
                      items:
                        type: string
                      type: array
                  required:
                  - resource
                  type: object
                type: array
              subnamespaces:
                description: Subnamespaces limits the names, depth and lifetime of
                  the subnamespaces in every tree.
                properties:
                  maxDepth:
                    description: |-
                      MaxDepth is how many levels down a subnamespace may be. A HierarchyConfiguration counts from its own namespace,
                      and the HNCConfiguration counts from the root. 0 allows no subnamespaces.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  maxTTL:
                    description: MaxTTL is the longest ttl that a new subnamespace
                      may have, such as 72h or 7d. One that is created without a ttl
                      gets this one.
                    maxLength: 32
                    type: string
                  namePattern:
                    description: |-
                      NamePattern is an RE2 expression that the whole name must match.
                      $(ROOT) and $(PARENT) stand for the names of the tree's root and of the subnamespace's parent.
                      $(ROOT+1) stands for its ancestor one level below the root, such as a team in a department, $(ROOT+2) for the next,
                      and so on. If it has no ancestor at that level, the variable stands for its parent.
                    maxLength: 1024
                    type: string
                type: object
            type: object
          status:
            description: HNCConfigurationStatus reports what is in effect.
            properties:
              conditions:
                description: Conditions list problems only. A type can appear several
                  times.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              resources:
                description: Resources reports on Roles, RoleBindings and each valid
                  entry of spec.resources, sorted by group and resource.
                items:
                  description: ResourceStatus reports on one kind.
                  properties:
                    group:
                      description: Group is the API group; empty for the core group.
                      type: string
                    mode:
                      description: Mode is the mode in effect.
                      enum:
                      - Propagate
                      - Ignore
                      - Remove
                      - AllowPropagate
                      type: string
                    numPropagatedObjects:
                      description: NumPropagatedObjects is the number of copies. It
                        is absent in the mode Ignore.
                      minimum: 0
                      type: integer
                    numSourceObjects:
                      description: NumSourceObjects is the number of users' own objects
                        in managed namespaces. It is set in the modes Propagate and
                        AllowPropagate.
                      minimum: 0
                      type: integer
                    resource:
                      description: Resource is spelled as in the spec.
                      type: string
                    version:
                      description: Version is the API version in use.
                      type: string
                  required:
                  - group
                  - resource
                  - version
                  type: object
                type: array
              settings:
                description: Settings are the manager's flags that affect what is
                  managed and propagated. The plugin reads them for --dry-run.
                properties:
                  excludedNamespaceRegex:
                    description: ExcludedNamespaceRegex must not match a managed namespace's
                      whole name. Empty matches none.
                    type: string
                  excludedNamespaces:
                    description: ExcludedNamespaces are never managed.
                    items:
                      type: string
                    type: array
                  includedNamespaceRegex:
                    description: IncludedNamespaceRegex must match a managed namespace's
                      whole name. Empty matches all.
                    type: string
                  managedNamespaceAnnotations:
                    description: ManagedNamespaceAnnotations are patterns for the
                      annotation keys that flow down a tree.
                    items:
                      type: string
                    type: array
                  managedNamespaceLabels:
                    description: ManagedNamespaceLabels are patterns for the label
                      keys that flow down a tree.
                    items:
                      type: string
                    type: array
                  namespaceSelector:
                    description: NamespaceSelector is a label selector that a namespace
                      must match to become managed.
                    type: string
                  noPropagationLabels:
                    description: NoPropagationLabels are key=value pairs that keep
                      a source from propagating.
                    items:
                      type: string
                    type: array
                  unpropagatedAnnotations:
                    description: UnpropagatedAnnotations are the keys of annotations
                      that are not copied from a source to its copies.
                    items:
                      type: string
                    type: array
                  unpropagatedLabels:
                    description: UnpropagatedLabels are the keys of labels that are
                      not copied from a source to its copies.
                    items:
                      type: string
                    type: array
                type: object
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be "config": a cluster has only one HNCConfiguration'
          rule: self.metadata.name == 'config'
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: espalier/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: espalier
  name: selfnamespacereviews.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: SelfNamespaceReview
    listKind: SelfNamespaceReviewList
    plural: selfnamespacereviews
    singular: selfnamespacereview
  scope: Cluster
  versions:
  - name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          SelfNamespaceReview tells a user which namespaces she may get. Every signed-in user may create one, but only as a dry run:
          the answer is in the status of the object that comes back, and nothing is stored.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: SelfNamespaceReviewSpec is the question. An empty one asks
              for all the user's namespaces.
            properties:
              budgets:
                description: Budgets also asks for the hierarchical quotas that apply
                  to the namespaces in the answer.
                type: boolean
              continue:
                description: Continue is the status.continue of the previous answer,
                  and asks for the next page.
                type: string
              hierarchy:
                description: Hierarchy also asks for each namespace's children and
                  conditions.
                type: boolean
              labelSelector:
                description: LabelSelector limits the answer to the namespaces whose
                  labels match, as in env=prod.
                type: string
              names:
                description: Names limits the answer to these namespaces. You can
                  name at most 250.
                items:
                  type: string
                type: array
              subtree:
                description: Subtree limits the answer to this namespace and those
                  below it. You must be allowed to get it. It cannot be combined with
                  names.
                type: string
            type: object
          status:
            description: There is no status subresource, because the API server would
              then drop the answer.
            properties:
              budgets:
                description: |-
                  Budgets are the hierarchical quotas that apply to the namespaces on this page, with an ancestor's first.
                  A namespace counts only if the user may list hierarchical quotas in it.
                items:
                  description: Budget is a hierarchical quota, with the total of its
                    subtree. It does not say which namespace uses how much.
                  properties:
                    hard:
                      additionalProperties:
                        description: 'Quantity is an amount as it was typed: 2.5,
                          "2.5", 2500m or 1Gi.'
                        x-kubernetes-preserve-unknown-fields: true
                      description: Hard is the limit for each resource. It takes the
                        same resource names as a ResourceQuota.
                      type: object
                    name:
                      description: Name is the quota's name.
                      type: string
                    namespace:
                      description: Namespace is the namespace that the quota is in.
                      type: string
                    scopeSelector:
                      description: ScopeSelector narrows the quota to the objects
                        that match all its expressions.
                      properties:
                        matchExpressions:
                          description: A list of scope selector requirements by scope
                            of the resources.
                          items:
                            description: |-
                              A scoped-resource selector requirement is a selector that contains values, a scope name, and an operator
                              that relates the scope name and values.
                            properties:
                              operator:
                                description: |-
                                  Represents a scope's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist.
                                type: string
                              scopeName:
                                description: The name of the scope that the selector
                                  applies to.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - operator
                            - scopeName
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-map-type: atomic
                    scopes:
                      description: Scopes narrow the quota to the objects that match
                        all of them.
                      items:
                        description: A ResourceQuotaScope defines a filter that must
                          match each object tracked by a quota
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    used:
                      additionalProperties:
                        description: 'Quantity is an amount as it was typed: 2.5,
                          "2.5", 2500m or 1Gi.'
                        x-kubernetes-preserve-unknown-fields: true
                      description: Used is the subtree's total for each limited resource.
                      type: object
                  required:
                  - name
                  - namespace
                  type: object
                type: array
              continue:
                description: Continue is set if there is another page. There can be
                  one even if this page is empty.
                type: string
              namespaces:
                description: Namespaces are sorted by name within a page, but not
                  across pages.
                items:
                  description: ReviewedNamespace is a namespace that the user may
                    get.
                  properties:
                    creationTimestamp:
                      description: CreationTimestamp is when the namespace was created.
                      format: date-time
                      type: string
                    deletionProtection:
                      description: DeletionProtection is true if the namespace's HierarchyConfiguration
                        protects it from deletion.
                      type: boolean
                    expiresAt:
                      description: ExpiresAt is when the manager will delete the namespace's
                        anchor, if that has a lifetime.
                      format: date-time
                      type: string
                    hierarchy:
                      description: |-
                        Hierarchy is set for a managed namespace, if it was asked for. It is left out if it has content and the user may not get
                        the HierarchyConfiguration.
                      properties:
                        children:
                          description: Children are the names of the namespace's children,
                            sorted.
                          items:
                            type: string
                          type: array
                        conditions:
                          description: Conditions are the HierarchyConfiguration's.
                          items:
                            description: Condition contains details for one aspect
                              of the current state of this API Resource.
                            properties:
                              lastTransitionTime:
                                description: |-
                                  lastTransitionTime is the last time the condition transitioned from one status to another.
                                  This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                                format: date-time
                                type: string
                              message:
                                description: |-
                                  message is a human readable message indicating details about the transition.
                                  This may be an empty string.
                                maxLength: 32768
                                type: string
                              observedGeneration:
                                description: |-
                                  observedGeneration represents the .metadata.generation that the condition was set based upon.
                                  For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                                  with respect to the current state of the instance.
                                format: int64
                                minimum: 0
                                type: integer
                              reason:
                                description: |-
                                  reason contains a programmatic identifier indicating the reason for the condition's last transition.
                                  Producers of specific condition types may define expected values and meanings for this field,
                                  and whether the values are considered a guaranteed API.
                                  The value should be a CamelCase string.
                                  This field may not be empty.
                                maxLength: 1024
                                minLength: 1
                                pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                                type: string
                              status:
                                description: status of the condition, one of True,
                                  False, Unknown.
                                enum:
                                - "True"
                                - "False"
                                - Unknown
                                type: string
                              type:
                                description: type of condition in CamelCase or in
                                  foo.example.com/CamelCase.
                                maxLength: 316
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                                type: string
                            required:
                            - lastTransitionTime
                            - message
                            - reason
                            - status
                            - type
                            type: object
                          type: array
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels are the labels of the Namespace object.
                      type: object
                    name:
                      description: Name is the namespace's name.
                      type: string
                    parent:
                      description: Parent is the name of the namespace's parent. It
                        is empty for a root.
                      type: string
                    ready:
                      description: Ready is true if the namespace has everything that
                        it inherits.
                      type: boolean
                    reason:
                      description: Reason says why the namespace is ready or not,
                        in the words of an anchor's Ready condition.
                      type: string
                    subnamespace:
                      description: Subnamespace is true if the namespace belongs to
                        an anchor in its parent.
                      type: boolean
                  required:
                  - creationTimestamp
                  - name
                  - ready
                  - reason
                  - subnamespace
                  type: object
                type: array
            required:
            - namespaces
            type: object
        type: object
    served: true
    storage: true

---
# Source: espalier/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/name: espalier
  name: subnamespaceanchors.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  names:
    kind: SubnamespaceAnchor
    listKind: SubnamespaceAnchorList
    plural: subnamespaceanchors
    shortNames:
    - subns
    singular: subnamespaceanchor
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          SubnamespaceAnchor creates a subnamespace. The subnamespace has the anchor's name, and its parent is the namespace
          that the anchor is in. By default, deleting the anchor deletes the subnamespace.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: SubnamespaceAnchorSpec describes the subnamespace.
            properties:
              annotations:
                description: |-
                  Annotations are set on the subnamespace and all below it. Each key must match a
                  --managed-namespace-annotation pattern.
                items:
                  description: MetaKVP is one label or annotation.
                  properties:
                    key:
                      description: Key is the label's or annotation's name.
                      type: string
                    mode:
                      description: |-
                        Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
                        whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
                      enum:
                      - Enforced
                      - Default
                      - Local
                      type: string
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              claim:
                description: |-
                  Claim makes the anchor take over an existing namespace, to move or adopt it. If the namespace does not exist, the
                  manager creates it. You cannot add or change a claim later, but you can remove it once the namespace has moved.
                properties:
                  fromParent:
                    description: FromParent is the namespace's parent before the move.
                      Leave it out if the namespace is a root.
                    maxLength: 63
                    type: string
                  repeat:
                    description: |-
                      Repeat is the number of times that a claim has already moved the namespace from fromParent to this anchor's namespace.
                      It keeps an old manifest that is applied again from repeating a move. If it is wrong, the refusal gives the right number.
                    format: int32
                    minimum: 0
                    type: integer
                  uid:
                    description: UID is the namespace's metadata.uid.
                    maxLength: 64
                    minLength: 1
                    type: string
                required:
                - uid
                type: object
              deletionPolicy:
                description: |-
                  DeletionPolicy says what happens to the namespace when the anchor is deleted. Delete, the default, deletes it.
                  Retain keeps it as a full namespace with the same parent. To set Retain, you need the right to create namespaces.
                enum:
                - Delete
                - Retain
                type: string
              labels:
                description: Labels are set on the subnamespace and all below it.
                  Each key must match a --managed-namespace-label pattern.
                items:
                  description: MetaKVP is one label or annotation.
                  properties:
                    key:
                      description: Key is the label's or annotation's name.
                      type: string
                    mode:
                      description: |-
                        Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
                        whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
                      enum:
                      - Enforced
                      - Default
                      - Local
                      type: string
                    value:
                      description: Value is what it is set to.
                      type: string
                  required:
                  - key
                  - value
                  type: object
                type: array
              ttl:
                description: |-
                  TTL is the subnamespace's lifetime, such as 72h or 7d. When it ends, the manager deletes the anchor. The lifetime
                  starts again when this field changes, or when the annotation hnc.x-k8s.io/renew gets a new value. It defaults to
                  the maxTTL that applied when the namespace was created, if there was one.
                maxLength: 32
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: The default keeps GitOps tools from taking an anchor that
              nothing has seen yet for a finished one.
            properties:
              conditions:
                description: |-
                  Conditions has the condition Ready, which is true once the namespace has everything that it inherits. In the last
                  tenth of a lifetime it also has Expiring.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expiresAt:
                description: |-
                  ExpiresAt is when the manager will delete the anchor. The manager warns for the last tenth of the lifetime, and
                  postpones this time if it could not warn for that long.
                format: date-time
                type: string
              namespaceDetached:
                description: |-
                  NamespaceDetached is true once this anchor's namespace has stopped being its subnamespace. If that namespace is
                  deleted, the manager will not create it again.
                type: boolean
              namespaceLost:
                description: NamespaceLost is true if the subnamespace existed and
                  was deleted. The manager will create it again.
                type: boolean
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              renewal:
                description: Renewal is the last value of the annotation hnc.x-k8s.io/renew
                  that restarted the lifetime.
                type: string
              status:
                description: |-
                  State is Ok (the subnamespace exists), Missing (it does not exist yet), Conflict (a namespace of this name exists,
                  but does not belong to this anchor) or Forbidden (Espalier does not manage namespaces of this name).
                type: string
              ttl:
                description: TTL is the lifetime from which the manager computed expiresAt.
                maxLength: 32
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'spec.claim is immutable, except that it can be removed: create
            another anchor to make another claim'
          rule: '!has(self.spec) || !has(self.spec.claim) || has(oldSelf.spec) &&
            has(oldSelf.spec.claim) && self.spec.claim == oldSelf.spec.claim'
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: espalier/templates/admission/reviews.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-reviewer
  labels:
    app.kubernetes.io/name: espalier
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [selfnamespacereviews]
  verbs: [create]

---
# Source: espalier/templates/rbac-hnc-leftovers.yaml
# kubectl apply prunes nothing, so these two of HNC's grants are emptied.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-admin-role
  labels:
    app.kubernetes.io/name: espalier
rules: []

---
# Source: espalier/templates/rbac-manager.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-manager-role
  labels:
    app.kubernetes.io/name: espalier
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hncconfigurations, hierarchicalresourcequotas, addons]
  verbs: [get, list, watch, patch]
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations/status, subnamespaceanchors/status, hncconfigurations/status, hierarchicalresourcequotas/status, addons/status]
  verbs: [patch]
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, hncconfigurations]
  verbs: [create]
- apiGroups: [hnc.x-k8s.io]
  resources: [subnamespaceanchors, hierarchyconfigurations]
  verbs: [delete]
# For the add-ons in the values. The policy hnc-manager-chart-addons-only keeps it from the others.
- apiGroups: [hnc.x-k8s.io]
  resources: [addons]
  verbs: [create, delete]
- apiGroups: [""]
  resources: [configmaps, secrets, serviceaccounts, limitranges, resourcequotas]
  verbs: [get, list, watch, create, update, patch, delete]
# To count anchors until kube-controller-manager has met their CRD.
- apiGroups: [""]
  resources: [resourcequotas/status]
  verbs: [patch]
# To compare a quota's usage with the objects that it is charged for.
- apiGroups: [""]
  resources: [pods, services, persistentvolumeclaims]
  verbs: [list]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, list, watch, create, update, patch, delete]
# A copied Role or RoleBinding may grant rights that the manager does not hold.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [escalate, bind]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  verbs: [get, bind]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, create, patch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [hnc-validating-webhook-configuration]
  verbs: [get, list, watch, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [hnc-mutating-webhook-configuration]
  verbs: [get, list, watch, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicybindings]
  resourceNames: [hnc-copies, hnc-copies-edits, hnc-addon-objects, hnc-addon-objects-edits]
  verbs: [get, list, watch, patch]
# Rancher's webhook asks for updatepsa from whoever sets a Pod Security label, and for manage-namespaces from whoever puts
# a namespace into a project. The second is granted only if the values have the manager set that key.
- apiGroups: [management.cattle.io]
  resources: [projects]
  verbs: [updatepsa]

---
# Source: espalier/templates/rbac-manager.yaml
# Further kinds: Kubernetes fills in the rules from every ClusterRole with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-manager-grants
  labels:
    app.kubernetes.io/name: espalier
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      hnc.x-k8s.io/aggregate-to-manager: "true"

---
# Source: espalier/templates/rbac-users.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-admin
  labels:
    app.kubernetes.io/name: espalier
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hierarchicalresourcequotas]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]

---
# Source: espalier/templates/rbac-users.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-edit
  labels:
    app.kubernetes.io/name: espalier
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hierarchicalresourcequotas]
  verbs: [get, list, watch]

---
# Source: espalier/templates/rbac-users.yaml
# Not Addons, whose objects may be Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-view
  labels:
    app.kubernetes.io/name: espalier
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hierarchyconfigurations, subnamespaceanchors, hierarchicalresourcequotas, hncconfigurations]
  verbs: [get, list, watch]

---
# Source: espalier/templates/rbac-users.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hnc-config-reader
  labels:
    app.kubernetes.io/name: espalier
rules:
- apiGroups: [hnc.x-k8s.io]
  resources: [hncconfigurations]
  resourceNames: [config]
  verbs: [get]

---
# Source: espalier/templates/admission/reviews.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-reviewer
  labels:
    app.kubernetes.io/name: espalier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-reviewer}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}

---
# Source: espalier/templates/rbac-hnc-leftovers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-resourcelist
  labels:
    app.kubernetes.io/name: espalier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-resourcelist}
subjects: []

---
# Source: espalier/templates/rbac-manager.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-manager-rolebinding
  labels:
    app.kubernetes.io/name: espalier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-manager-role}
subjects:
- kind: ServiceAccount
  name: "hnc-controller-manager"
  namespace: "hnc-system"

---
# Source: espalier/templates/rbac-manager.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-manager-grants
  labels:
    app.kubernetes.io/name: espalier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-manager-grants}
subjects:
- kind: ServiceAccount
  name: "hnc-controller-manager"
  namespace: "hnc-system"

---
# Source: espalier/templates/rbac-users.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hnc-config-reader
  labels:
    app.kubernetes.io/name: espalier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hnc-config-reader}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}

---
# Source: espalier/templates/rbac-manager.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hnc-leader-election-role
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: ["controller-leader-election-helper"]
  verbs: [get, update]

---
# Source: espalier/templates/rbac-manager.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hnc-leader-election-rolebinding
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hnc-leader-election-role}
subjects:
- kind: ServiceAccount
  name: "hnc-controller-manager"
  namespace: "hnc-system"

---
# Source: espalier/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: hnc-webhook-service
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
spec:
  selector:
    app.kubernetes.io/name: espalier
    control-plane: controller-manager
  ports:
  - port: 443
    targetPort: webhook-server

---
# Source: espalier/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: hnc-controller-manager-metrics-service
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
    control-plane: controller-manager
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
    prometheus.io/scheme: http
spec:
  selector:
    app.kubernetes.io/name: espalier
    control-plane: controller-manager
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics

---
# Source: espalier/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hnc-controller-manager
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
    control-plane: controller-manager
spec:
  replicas: 2
  # HNC's selector, which cannot be changed in place.
  selector:
    matchLabels:
      control-plane: controller-manager
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: espalier
        control-plane: controller-manager
      annotations:
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: "hnc-controller-manager"
      # Your own account may have turned this off.
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: espalier
            control-plane: controller-manager
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: espalier
            control-plane: controller-manager
      containers:
      - name: manager
        image: "espalier/manager:v0.2.0"
        imagePullPolicy: IfNotPresent
        command: [/manager]
        args:
        - "--ca-overlap=10m"
        - "--cert-secret-name=webhook-server-cert"
        - "--enable-hrq=true"
        - "--enable-leader-election=true"
        - "--enable-namespace-info=true"
        - "--excluded-namespace=kube-system"
        - "--excluded-namespace=kube-public"
        - "--excluded-namespace=kube-node-lease"
        - "--excluded-namespace=hnc-system"
        - "--health-probe-bind-address=:8081"
        - "--hrq-sync-interval=1m"
        - "--inject-ca=false"
        - "--leader-election-id=controller-leader-election-helper"
        - "--leader-election-lease-duration=15s"
        - "--metrics-addr=:8080"
        - "--namespace=hnc-system"
        - "--nopropagation-label=cattle.io/creator=norman"
        - "--restore-grace=20s"
        - "--service-account=hnc-controller-manager"
        - "--shutdown-delay=5s"
        - "--webhook-server-port=9443"
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        ports:
        - {name: webhook-server, containerPort: 9443, protocol: TCP}
        - {name: metrics, containerPort: 8080, protocol: TCP}
        - {name: healthz, containerPort: 8081, protocol: TCP}
        # The long timeouts are for a pod that is short of CPU during a large fan-out.
        readinessProbe:
          httpGet: {path: /readyz, port: healthz}
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 3
        livenessProbe:
          httpGet: {path: /healthz, port: healthz}
          periodSeconds: 10
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError

---
# Source: espalier/templates/admission/mutating-webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hnc-mutating-webhook-configuration
  labels:
    app.kubernetes.io/name: espalier
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: hnc-system/hnc-serving-cert
# All but the reviews fail open: the controllers do the same a moment later, and validation refuses what must not wait.
webhooks:
- name: namespacelabel.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /mutate-namespace
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [namespaces]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: new-or-changing-our-keys
    expression: >-
      request.operation == 'CREATE' ||
      oldObject.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue() &&
      !object.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue()
  - name: in-scope
    expression: "request.?name.orValue('') == '' || !(request.name in [\"kube-system\",\"kube-public\",\"kube-node-lease\",\"hnc-system\"])"
- name: finalizer.subnamespaceanchors.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /mutate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors
  namespaceSelector:
    matchLabels:
      hnc.x-k8s.io/included-namespace: "true"
    matchExpressions: null
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [subnamespaceanchors]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: new-or-losing-its-finalizer-or-creator
    expression: >-
      request.operation == 'CREATE' || !object.metadata.?finalizers.orValue([]).exists(name, name in ['hnc.x-k8s.io', 'hnc.x-k8s.io/subnamespace']) ||
      oldObject.metadata.?annotations[?'hnc.x-k8s.io/created-by'].hasValue() && !object.metadata.?annotations[?'hnc.x-k8s.io/created-by'].hasValue()
# It writes the answer into the review. Nothing else depends on it.
- name: selfnamespacereviews.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /mutate-hnc-x-k8s-io-v1alpha2-selfnamespacereviews
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [selfnamespacereviews]
    operations: [CREATE]
    scope: "*"
  matchConditions:
  - name: dry-run
    expression: request.?dryRun.orValue(false)
- name: inherited-from.derived.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /mutate-derived-objects
  namespaceSelector:
    matchLabels:
      hnc.x-k8s.io/included-namespace: "true"
    matchExpressions: null
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - apiGroups: ["*"]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/inherited-from, operator: Exists}
  matchConditions:
  - name: owned-and-newly-marked-by-others
    expression: >-
      request.userInfo.username != "system:serviceaccount:hnc-system:hnc-controller-manager" && request.resource.group != 'discovery.k8s.io' &&
      has(object.metadata.ownerReferences) && (oldObject == null || !oldObject.metadata.?labels[?'hnc.x-k8s.io/inherited-from'].hasValue())
- name: addon.derived.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /mutate-derived-objects
  namespaceSelector:
    matchLabels:
      hnc.x-k8s.io/included-namespace: "true"
    matchExpressions: null
  failurePolicy: Ignore
  timeoutSeconds: 3
  rules:
  - apiGroups: ["*"]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/addon, operator: Exists}
  matchConditions:
  - name: owned-and-newly-marked-by-others
    expression: >-
      request.userInfo.username != "system:serviceaccount:hnc-system:hnc-controller-manager" && request.resource.group != 'discovery.k8s.io' &&
      has(object.metadata.ownerReferences) && (oldObject == null || !oldObject.metadata.?labels[?'hnc.x-k8s.io/addon'].hasValue())
- name: pull-secrets.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /mutate-serviceaccounts
  namespaceSelector:
    matchLabels:
      hnc.x-k8s.io/included-namespace: "true"
    matchExpressions: null
  failurePolicy: Ignore
  timeoutSeconds: 2
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [serviceaccounts]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: may-change-the-entries
    expression: >-
      request.userInfo.username == "system:serviceaccount:hnc-system:hnc-controller-manager"
      ? request.?options.?fieldManager.orValue('') == 'espalier-pull-secrets-webhook'
      : request.operation == 'CREATE'
      ? !(request.userInfo.username in ['system:serviceaccount:kube-system:service-account-controller', 'system:kube-controller-manager'])
      : object.?imagePullSecrets != oldObject.?imagePullSecrets ||
      [object, oldObject].exists(version, version.metadata.?annotations[?'hnc.x-k8s.io/added-pull-secrets'].hasValue())

---
# Source: espalier/templates/admission/validating-webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hnc-validating-webhook-configuration
  labels:
    app.kubernetes.io/name: espalier
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: hnc-system/hnc-serving-cert
webhooks:
- name: hierarchyconfigurations.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-hierarchyconfigurations
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [hierarchyconfigurations]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
# Apart, so that leftovers in an excluded namespace can go during an outage.
- name: delete.hierarchyconfigurations.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-hierarchyconfigurations
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [hierarchyconfigurations]
    operations: [DELETE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: in-scope
    expression: "!(request.namespace in [\"kube-system\",\"kube-public\",\"kube-node-lease\",\"hnc-system\"])"
- name: subnamespaceanchors.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [subnamespaceanchors]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  # A renewal needs no check, and so works while the manager is down.
  - name: not-just-a-renewal
    expression: |-
      request.operation != 'UPDATE' || has(oldObject.metadata.deletionTimestamp) || object.?spec != oldObject.?spec ||
      ['labels', 'finalizers', 'ownerReferences'].exists(key, dyn(object.metadata)[?key] != dyn(oldObject.metadata)[?key]) ||
      size(object.metadata.?annotations[?'hnc.x-k8s.io/renew'].orValue('')) > 64 ||
      [object, oldObject].exists(version, version.metadata.?annotations.orValue({}).exists(key,
        key != 'hnc.x-k8s.io/renew' && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
# Apart, so that leftovers in an excluded namespace can go during an outage.
- name: delete.subnamespaceanchors.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [subnamespaceanchors]
    operations: [DELETE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: in-scope
    expression: "!(request.namespace in [\"kube-system\",\"kube-public\",\"kube-node-lease\",\"hnc-system\"])"
- name: hncconfigurations.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-hncconfigurations
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  # Turning a kind on lists all its objects.
  timeoutSeconds: 30
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [hncconfigurations]
    operations: [CREATE, UPDATE, DELETE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
- name: addons.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-addons
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  # Placing a new kind lists all its objects.
  timeoutSeconds: 30
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [addons]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: new-spec
    expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
  - name: not-from-the-chart
    expression: "!(object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'espalier' \u0026\u0026 !object.?spec.?copyFromHome.hasValue() \u0026\u0026 authorizer.group('rbac.authorization.k8s.io').resource('roles').check('escalate').allowed())"
- name: chart.addons.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-addons
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Ignore
  # Placing a new kind lists all its objects.
  timeoutSeconds: 30
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [addons]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: new-spec
    expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
  - name: from-the-chart
    expression: "object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'espalier' \u0026\u0026 !object.?spec.?copyFromHome.hasValue() \u0026\u0026 authorizer.group('rbac.authorization.k8s.io').resource('roles').check('escalate').allowed()"
- name: namespaces.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-v1-namespace
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    # The subresources keep edits to labels and annotations too.
    resources: [namespaces, namespaces/status, namespaces/finalize]
    operations: [CREATE, UPDATE, DELETE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  # Anything else never reaches the manager, and so works while it is down.
  - name: touches-our-keys-or-deletes-a-managed-namespace
    expression: |-
      request.operation == 'DELETE'
      ? !has(oldObject.metadata.deletionTimestamp) && oldObject.metadata.?labels[?'hnc.x-k8s.io/included-namespace'].hasValue()
      : [oldObject == null ? dyn({}) : oldObject.metadata].exists(old,
          ['subnamespace-of', 'managed-by', 'managed-labels', 'halted', 'claims', 'cascading-deletion', 'max-ttl'].map(key, 'hnc.x-k8s.io/' + key).exists(key,
            old.?annotations[?key] != object.metadata.?annotations[?key]) ||
          (old.?annotations[?'hnc.x-k8s.io/managed-labels'].orValue('').split(',') + ['hnc.x-k8s.io/included-namespace']).exists(key,
            old.?labels[?key] != object.metadata.?labels[?key]) ||
          [old, object.metadata].exists(version, version.?labels.orValue({}).exists(key,
            key.contains('.tree.hnc.x-k8s.io/depth') && old.?labels[?key] != object.metadata.?labels[?key])))
# The manager maintains the rules. It fails open: propagation loses nothing in a collision that gets through.
- name: objects.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-objects
  namespaceSelector:
    matchLabels:
      hnc.x-k8s.io/included-namespace: "true"
    matchExpressions: null
  failurePolicy: Ignore
  timeoutSeconds: 2
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/inherited-from, operator: DoesNotExist}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  # Every new namespace gets these two, and neither can collide.
  - name: not-what-kubernetes-puts-in-each-namespace
    expression: >-
      !(request.resource.resource == 'configmaps' && request.?name.orValue('') == 'kube-root-ca.crt') &&
      request.userInfo.username != 'system:serviceaccount:kube-system:service-account-controller'
- name: hrq.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-hrq
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [hierarchicalresourcequotas]
    operations: [CREATE, UPDATE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
- name: delete.hrq.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-hrq
  namespaceSelector:
    matchExpressions: null
  failurePolicy: Fail
  rules:
  - apiGroups: [hnc.x-k8s.io]
    apiVersions: [v1alpha2]
    resources: [hierarchicalresourcequotas]
    operations: [DELETE]
    scope: "*"
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: in-scope
    expression: "!(request.namespace in [\"kube-system\",\"kube-public\",\"kube-node-lease\",\"hnc-system\"])"
- name: resourcesquotasstatus.hnc.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig:
    service:
      name: hnc-webhook-service
      namespace: "hnc-system"
      path: /validate-hnc-x-k8s-io-v1alpha2-resourcequotasstatus
  namespaceSelector:
    matchLabels:
      hnc.x-k8s.io/included-namespace: "true"
    matchExpressions: null
  failurePolicy: Fail
  # Short, because the API server has only five workers for all quotas, and tries each charge four times.
  timeoutSeconds: 3
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [resourcequotas/status]
    operations: [UPDATE]
    scope: "*"
  objectSelector:
    matchExpressions:
    - {key: hnc.x-k8s.io/hrq, operator: Exists}
  matchConditions:
  # The API server only ever charges. Usage falls by the controller-manager's recounts, which so work in an outage.
  - name: a-charge
    expression: request.userInfo.username == 'system:apiserver'

---
# Source: espalier/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hnc-ca
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
spec:
  isCA: true
  commonName: hnc-cert-manager-ca
  secretName: hnc-cert-manager-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: hnc-selfsigned-issuer}

---
# Source: espalier/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hnc-serving-cert
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
spec:
  secretName: webhook-server-cert
  dnsNames:
  - hnc-webhook-service.hnc-system.svc
  issuerRef:
    kind: Issuer
    name: hnc-ca-issuer

---
# Source: espalier/templates/flowschemas.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: hnc-leader-election
  labels:
    app.kubernetes.io/name: espalier
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects: [{"kind":"ServiceAccount","serviceAccount":{"name":"hnc-controller-manager","namespace":"hnc-system"}}]
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, create, update]
      namespaces: ["hnc-system"]

---
# Source: espalier/templates/flowschemas.yaml
# What a user's request waits for: access reviews, live reads of the tree, and quota records.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: hnc-admission
  labels:
    app.kubernetes.io/name: espalier
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects: [{"kind":"ServiceAccount","serviceAccount":{"name":"hnc-controller-manager","namespace":"hnc-system"}}]
    resourceRules:
    - apiGroups: [authorization.k8s.io]
      resources: [subjectaccessreviews]
      verbs: [create]
      clusterScope: true
      namespaces: ["*"]
    - apiGroups: ["", hnc.x-k8s.io]
      resources: [namespaces, hierarchyconfigurations, subnamespaceanchors]
      verbs: [get]
      clusterScope: true
      namespaces: ["*"]
    - apiGroups: [""]
      resources: [configmaps]
      verbs: [get, create, update, patch]
      namespaces: ["hnc-system"]

---
# Source: espalier/templates/cert-manager.yaml
# A CA of its own, so that renewing the serving certificate leaves the bundles as they are.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hnc-selfsigned-issuer
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
spec:
  selfSigned: {}

---
# Source: espalier/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hnc-ca-issuer
  namespace: "hnc-system"
  labels:
    app.kubernetes.io/name: espalier
spec:
  ca: {secretName: hnc-cert-manager-ca}

---
# Source: espalier/templates/admission/addon-roles.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-addon-roles
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [rbac.authorization.k8s.io]
      apiVersions: ["*"]
      resources: [rolebindings]
      operations: [CREATE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/inherited-from, operator: DoesNotExist}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  validations:
  - expression: >-
      object.roleRef.kind != 'Role' || !object.roleRef.name.startsWith('hnc-addon:') ||
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
    reason: Forbidden
    message: cannot bind a Role whose name starts with "hnc-addon:", which is for the add-on alone; bind a Role of your own

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-copies-edits
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*/*"]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/inherited-from, operator: Exists}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'hnc.x-k8s.io/inherited-from'].orValue('')
  - name: operator
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
  # The next four say what others may write. The manager's table of kinds keeps the same.
  - name: account
    expression: request.kind.kind == 'ServiceAccount' && request.kind.group == ''
  - name: free
    expression: "['metadata', 'status'] + (variables.account ? ['secrets', 'imagePullSecrets'] : [])"
  - name: freeLabels
    expression: "[]"
  - name: freeAnnotations
    expression: >-
      [] + {
      'serviceaccounts.': ['openshift.io/internal-registry-pull-secret-ref'],
      'services.': ['cloud.google.com/neg-status'],
      'deployments.apps': ['deployment.kubernetes.io/revision'],
      'daemonsets.apps': ['deprecated.daemonset.template.generation']
      }[?(request.resource.resource + '.' + request.resource.group)].orValue([])
  validations:
  - expression: request.operation != 'CREATE' || variables.operator
    reason: Forbidden
    message: cannot create objects with the label "hnc.x-k8s.io/inherited-from", which marks Espalier's own; leave the label out
  - expression: >-
      request.operation != 'UPDATE' ||
      object.metadata.?labels[?'hnc.x-k8s.io/inherited-from'] == oldObject.metadata.?labels[?'hnc.x-k8s.io/inherited-from']
    reason: Forbidden
    message: cannot modify the label "hnc.x-k8s.io/inherited-from", which marks Espalier's own objects; leave it as it is
  # An operator who restores with kubectl apply adds its annotation to an object that is already back.
  - expression: >-
      request.operation != 'UPDATE' ||
      [dyn(object), dyn(oldObject)].all(version,
      version.metadata.?labels.orValue({}).all(key,
      object.metadata.?labels[?key] == oldObject.metadata.?labels[?key] || key in variables.freeLabels && !key.contains('hnc.x-k8s.io/')) &&
      version.all(key, key in variables.free || dyn(object)[?key] == dyn(oldObject)[?key]) &&
      version.metadata.?annotations.orValue({}).all(key,
      object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key] || key in variables.freeAnnotations && !key.contains('hnc.x-k8s.io/') ||
      key == 'kubectl.kubernetes.io/last-applied-configuration' && variables.operator))
    reason: Forbidden
    messageExpression: "'cannot modify ' + 'object propagated from namespace \"' + variables.origin + '\"' + '; change its source in that namespace instead'"
  # OpenShift adds the account's own token, which is named after the account.
  - expression: >-
      request.operation != 'UPDATE' || !variables.account ||
      [[dyn(object), dyn(oldObject)].map(version, version.?imagePullSecrets.orValue([]).map(secret, secret.?name.orValue('')).filter(name,
      !name.matches('-(dockercfg|token)-([a-z0-9]{5}|[a-z]{0,3}[0-9]{1,2})$') || !(size(request.name) > 32 ? name.startsWith(request.name.substring(0, 32)) :
      name.startsWith(request.name + '-dockercfg-') || name.startsWith(request.name + '-token-'))))].all(lists, lists[0] == lists[1])
    reason: Forbidden
    messageExpression: "'cannot modify ' + 'object propagated from namespace \"' + variables.origin + '\"' + '; change its source in that namespace instead'"
  # The manager reads managedFields to tell its own fields from those that a webhook or the API server added.
  - expression: >-
      request.operation != 'UPDATE' || object.metadata.?managedFields == oldObject.metadata.?managedFields ||
      [oldObject.metadata.?managedFields.orValue([]), object.metadata.?managedFields.orValue([])].all(entries,
      entries.all(entry, entry.?fieldsV1.orValue({}).all(key,
      key.substring(2) in variables.free && (key != 'f:metadata' || entry.?manager.orValue('') != 'espalier') ||
      [oldObject, object].all(version, version.metadata.?managedFields.orValue([]).exists(other,
      other.?manager == entry.?manager && other.?fieldsV1[?key] == entry.fieldsV1[?key] &&
      (entry.?manager.orValue('') != 'espalier' || other.?time == entry.?time)))))) &&
      has(oldObject.metadata.managedFields) || variables.operator
    reason: Forbidden
    messageExpression: "'cannot change who manages the fields of ' + 'object propagated from namespace \"' + variables.origin + '\"' + '; leave managedFields as they are'"

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-copies
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*/*"]
      operations: [DELETE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/inherited-from, operator: Exists}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'hnc.x-k8s.io/inherited-from'].orValue('')
  - name: operator
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
  # The namespace controller has this right, whatever name it runs under. So has the garbage collector, which tenants can aim.
  - name: emptiesNamespaces
    expression: >-
      request.userInfo.username != 'system:serviceaccount:kube-system:generic-garbage-collector' &&
      authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
  # The namespace controller does not wait for pods before Kubernetes 1.33, nor after an error. So its first attempt is refused.
  # It then reports what failed and what is left, and its next attempt is admitted if neither includes pods.
  - name: protectsPods
    expression: >-
      request.kind.kind.endsWith('NetworkPolicy') && [dyn(namespaceObject).?status.?conditions.orValue([])].exists(conditions,
      !conditions.exists(c, c.type == 'NamespaceDeletionContentFailure' && c.status == 'True') ||
      conditions.exists(c, c.?message.orValue('').matches(' pods[.] has |failed to delete pods |/pods[\"?]')))
  validations:
  - expression: >-
      has(namespaceObject.metadata.deletionTimestamp) && (variables.emptiesNamespaces && !variables.protectsPods || variables.operator) ||
      has(namespaceObject.metadata.annotations) && 'hnc.x-k8s.io/halted' in namespaceObject.metadata.annotations && variables.operator
    reason: Forbidden
    messageExpression: "'cannot delete ' + 'object propagated from namespace \"' + variables.origin + '\"' + '; change its source in that namespace instead'"

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-addon-objects-edits
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*/*"]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/addon, operator: Exists}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'hnc.x-k8s.io/addon'].orValue('')
  - name: operator
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
  # The next four say what others may write. The manager's table of kinds keeps the same.
  - name: account
    expression: request.kind.kind == 'ServiceAccount' && request.kind.group == ''
  - name: free
    expression: "['metadata', 'status'] + (variables.account ? ['secrets', 'imagePullSecrets'] : [])"
  - name: freeLabels
    expression: "[]"
  - name: freeAnnotations
    expression: >-
      [] + {
      'serviceaccounts.': ['openshift.io/internal-registry-pull-secret-ref'],
      'services.': ['cloud.google.com/neg-status'],
      'deployments.apps': ['deployment.kubernetes.io/revision'],
      'daemonsets.apps': ['deprecated.daemonset.template.generation']
      }[?(request.resource.resource + '.' + request.resource.group)].orValue([])
  validations:
  - expression: request.operation != 'CREATE' || variables.operator
    reason: Forbidden
    message: cannot create objects with the label "hnc.x-k8s.io/addon", which marks Espalier's own; leave the label out
  - expression: >-
      request.operation != 'UPDATE' ||
      object.metadata.?labels[?'hnc.x-k8s.io/addon'] == oldObject.metadata.?labels[?'hnc.x-k8s.io/addon']
    reason: Forbidden
    message: cannot modify the label "hnc.x-k8s.io/addon", which marks Espalier's own objects; leave it as it is
  # An operator who restores with kubectl apply adds its annotation to an object that is already back.
  - expression: >-
      request.operation != 'UPDATE' ||
      [dyn(object), dyn(oldObject)].all(version,
      version.metadata.?labels.orValue({}).all(key,
      object.metadata.?labels[?key] == oldObject.metadata.?labels[?key] || key in variables.freeLabels && !key.contains('hnc.x-k8s.io/')) &&
      version.all(key, key in variables.free || dyn(object)[?key] == dyn(oldObject)[?key]) &&
      version.metadata.?annotations.orValue({}).all(key,
      object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key] || key in variables.freeAnnotations && !key.contains('hnc.x-k8s.io/') ||
      key == 'kubectl.kubernetes.io/last-applied-configuration' && variables.operator))
    reason: Forbidden
    messageExpression: "'cannot modify ' + 'object placed by add-on \"' + variables.origin + '\"' + '; ask an operator to change that Addon instead'"
  # OpenShift adds the account's own token, which is named after the account.
  - expression: >-
      request.operation != 'UPDATE' || !variables.account ||
      [[dyn(object), dyn(oldObject)].map(version, version.?imagePullSecrets.orValue([]).map(secret, secret.?name.orValue('')).filter(name,
      !name.matches('-(dockercfg|token)-([a-z0-9]{5}|[a-z]{0,3}[0-9]{1,2})$') || !(size(request.name) > 32 ? name.startsWith(request.name.substring(0, 32)) :
      name.startsWith(request.name + '-dockercfg-') || name.startsWith(request.name + '-token-'))))].all(lists, lists[0] == lists[1])
    reason: Forbidden
    messageExpression: "'cannot modify ' + 'object placed by add-on \"' + variables.origin + '\"' + '; ask an operator to change that Addon instead'"
  # The manager reads managedFields to tell its own fields from those that a webhook or the API server added.
  - expression: >-
      request.operation != 'UPDATE' || object.metadata.?managedFields == oldObject.metadata.?managedFields ||
      [oldObject.metadata.?managedFields.orValue([]), object.metadata.?managedFields.orValue([])].all(entries,
      entries.all(entry, entry.?fieldsV1.orValue({}).all(key,
      key.substring(2) in variables.free && (key != 'f:metadata' || entry.?manager.orValue('') != 'espalier') ||
      [oldObject, object].all(version, version.metadata.?managedFields.orValue([]).exists(other,
      other.?manager == entry.?manager && other.?fieldsV1[?key] == entry.fieldsV1[?key] &&
      (entry.?manager.orValue('') != 'espalier' || other.?time == entry.?time)))))) &&
      has(oldObject.metadata.managedFields) || variables.operator
    reason: Forbidden
    messageExpression: "'cannot change who manages the fields of ' + 'object placed by add-on \"' + variables.origin + '\"' + '; leave managedFields as they are'"

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-addon-objects
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*/*"]
      operations: [DELETE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/addon, operator: Exists}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'hnc.x-k8s.io/addon'].orValue('')
  - name: operator
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
  # The namespace controller has this right, whatever name it runs under. So has the garbage collector, which tenants can aim.
  - name: emptiesNamespaces
    expression: >-
      request.userInfo.username != 'system:serviceaccount:kube-system:generic-garbage-collector' &&
      authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
  # The namespace controller does not wait for pods before Kubernetes 1.33, nor after an error. So its first attempt is refused.
  # It then reports what failed and what is left, and its next attempt is admitted if neither includes pods.
  - name: protectsPods
    expression: >-
      request.kind.kind.endsWith('NetworkPolicy') && [dyn(namespaceObject).?status.?conditions.orValue([])].exists(conditions,
      !conditions.exists(c, c.type == 'NamespaceDeletionContentFailure' && c.status == 'True') ||
      conditions.exists(c, c.?message.orValue('').matches(' pods[.] has |failed to delete pods |/pods[\"?]')))
  validations:
  - expression: >-
      has(namespaceObject.metadata.deletionTimestamp) && (variables.emptiesNamespaces && !variables.protectsPods || variables.operator) ||
      has(namespaceObject.metadata.annotations) && 'hnc.x-k8s.io/halted' in namespaceObject.metadata.annotations && variables.operator
    reason: Forbidden
    messageExpression: "'cannot delete ' + 'object placed by add-on \"' + variables.origin + '\"' + '; ask an operator to change that Addon instead'"

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-backing-quotas-edits
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      resources: ["resourcequotas/*"]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    namespaceSelector: {}
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/hrq, operator: Exists}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: not-a-charge
    expression: request.userInfo.username != 'system:apiserver'
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'hnc.x-k8s.io/hrq'].orValue('')
  - name: operator
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
  # The next four say what others may write. The manager's table of kinds keeps the same.
  - name: account
    expression: request.kind.kind == 'ServiceAccount' && request.kind.group == ''
  - name: free
    expression: "['metadata', 'status'] + (variables.account ? ['secrets', 'imagePullSecrets'] : [])"
  - name: freeLabels
    expression: "[]"
  - name: freeAnnotations
    expression: >-
      [] + {
      'serviceaccounts.': ['openshift.io/internal-registry-pull-secret-ref'],
      'services.': ['cloud.google.com/neg-status'],
      'deployments.apps': ['deployment.kubernetes.io/revision'],
      'daemonsets.apps': ['deprecated.daemonset.template.generation']
      }[?(request.resource.resource + '.' + request.resource.group)].orValue([])
  validations:
  - expression: request.operation != 'CREATE' || variables.operator
    reason: Forbidden
    message: cannot create objects with the label "hnc.x-k8s.io/hrq", which marks Espalier's own; leave the label out
  - expression: >-
      request.operation != 'UPDATE' ||
      object.metadata.?labels[?'hnc.x-k8s.io/hrq'] == oldObject.metadata.?labels[?'hnc.x-k8s.io/hrq']
    reason: Forbidden
    message: cannot modify the label "hnc.x-k8s.io/hrq", which marks Espalier's own objects; leave it as it is
  # An operator who restores with kubectl apply adds its annotation to an object that is already back.
  - expression: >-
      request.operation != 'UPDATE' ||
      [dyn(object), dyn(oldObject)].all(version,
      version.metadata.?labels.orValue({}).all(key,
      object.metadata.?labels[?key] == oldObject.metadata.?labels[?key] || key in variables.freeLabels && !key.contains('hnc.x-k8s.io/')) &&
      version.all(key, key in variables.free || dyn(object)[?key] == dyn(oldObject)[?key]) &&
      version.metadata.?annotations.orValue({}).all(key,
      object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key] || key in variables.freeAnnotations && !key.contains('hnc.x-k8s.io/') ||
      key == 'kubectl.kubernetes.io/last-applied-configuration' && variables.operator))
    reason: Forbidden
    messageExpression: "'cannot modify ' + 'a ResourceQuota that backs hierarchical quotas' + '; change the HierarchicalResourceQuota instead'"
  # OpenShift adds the account's own token, which is named after the account.
  - expression: >-
      request.operation != 'UPDATE' || !variables.account ||
      [[dyn(object), dyn(oldObject)].map(version, version.?imagePullSecrets.orValue([]).map(secret, secret.?name.orValue('')).filter(name,
      !name.matches('-(dockercfg|token)-([a-z0-9]{5}|[a-z]{0,3}[0-9]{1,2})$') || !(size(request.name) > 32 ? name.startsWith(request.name.substring(0, 32)) :
      name.startsWith(request.name + '-dockercfg-') || name.startsWith(request.name + '-token-'))))].all(lists, lists[0] == lists[1])
    reason: Forbidden
    messageExpression: "'cannot modify ' + 'a ResourceQuota that backs hierarchical quotas' + '; change the HierarchicalResourceQuota instead'"
  # The manager reads managedFields to tell its own fields from those that a webhook or the API server added.
  - expression: >-
      request.operation != 'UPDATE' || object.metadata.?managedFields == oldObject.metadata.?managedFields ||
      [oldObject.metadata.?managedFields.orValue([]), object.metadata.?managedFields.orValue([])].all(entries,
      entries.all(entry, entry.?fieldsV1.orValue({}).all(key,
      key.substring(2) in variables.free && (key != 'f:metadata' || entry.?manager.orValue('') != 'espalier') ||
      [oldObject, object].all(version, version.metadata.?managedFields.orValue([]).exists(other,
      other.?manager == entry.?manager && other.?fieldsV1[?key] == entry.fieldsV1[?key] &&
      (entry.?manager.orValue('') != 'espalier' || other.?time == entry.?time)))))) &&
      has(oldObject.metadata.managedFields) || variables.operator
    reason: Forbidden
    messageExpression: "'cannot change who manages the fields of ' + 'a ResourceQuota that backs hierarchical quotas' + '; leave managedFields as they are'"
  - expression: >-
      request.operation != 'UPDATE' || object.?status == oldObject.?status ||
      request.userInfo.username in ['system:serviceaccount:kube-system:resourcequota-controller', 'system:kube-controller-manager'] ||
      variables.operator
    reason: Forbidden
    message: cannot modify the status of a ResourceQuota that backs hierarchical quotas; Kubernetes counts the usage itself

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-backing-quotas
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      resources: ["resourcequotas/*"]
      operations: [DELETE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/hrq, operator: Exists}
  matchConditions:
  - name: not-the-manager
    expression: "request.userInfo.username != \"system:serviceaccount:hnc-system:hnc-controller-manager\""
  - name: not-a-charge
    expression: request.userInfo.username != 'system:apiserver'
  variables:
  - name: origin
    expression: oldObject.metadata.?labels[?'hnc.x-k8s.io/hrq'].orValue('')
  - name: operator
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) &&
      authorizer.group('hnc.x-k8s.io').resource('hncconfigurations').name('config').check('update').allowed()
  # The namespace controller has this right, whatever name it runs under. So has the garbage collector, which tenants can aim.
  - name: emptiesNamespaces
    expression: >-
      request.userInfo.username != 'system:serviceaccount:kube-system:generic-garbage-collector' &&
      authorizer.group('').resource('namespaces').subresource('finalize').check('update').allowed()
  # The namespace controller does not wait for pods before Kubernetes 1.33, nor after an error. So its first attempt is refused.
  # It then reports what failed and what is left, and its next attempt is admitted if neither includes pods.
  - name: protectsPods
    expression: >-
      request.kind.kind.endsWith('NetworkPolicy') && [dyn(namespaceObject).?status.?conditions.orValue([])].exists(conditions,
      !conditions.exists(c, c.type == 'NamespaceDeletionContentFailure' && c.status == 'True') ||
      conditions.exists(c, c.?message.orValue('').matches(' pods[.] has |failed to delete pods |/pods[\"?]')))
  validations:
  - expression: >-
      has(namespaceObject.metadata.deletionTimestamp) && (variables.emptiesNamespaces && !variables.protectsPods || variables.operator) ||
      has(namespaceObject.metadata.annotations) && 'hnc.x-k8s.io/halted' in namespaceObject.metadata.annotations && variables.operator
    reason: Forbidden
    messageExpression: "'cannot delete ' + 'a ResourceQuota that backs hierarchical quotas' + '; change the HierarchicalResourceQuota instead'"

---
# Source: espalier/templates/admission/pull-secrets.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-pull-secrets
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      resources: [secrets]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    namespaceSelector:
      matchLabels:
        hnc.x-k8s.io/included-namespace: "true"
    objectSelector:
      matchExpressions:
      - {key: hnc.x-k8s.io/inherited-from, operator: DoesNotExist}
  matchConditions:
  - name: sets-the-annotation-or-misspells-it
    expression: >-
      object.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'].hasValue() && (oldObject == null ||
      object.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'] != oldObject.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret']) ||
      ['labels', 'annotations'].exists(section, dyn(object.metadata)[?section].orValue({}).exists(key,
      key.matches('(?i)hnc[.].*/(image.?)?pull.?secrets?$') && (section == 'labels' || key != 'hnc.x-k8s.io/image-pull-secret') &&
      (oldObject == null || !dyn(oldObject.metadata)[?section][?key].hasValue())))
  validations:
  - expression: >-
      !['labels', 'annotations'].exists(section, dyn(object.metadata)[?section].orValue({}).exists(key,
      key.matches('(?i)hnc[.].*/(image.?)?pull.?secrets?$') && (section == 'labels' || key != 'hnc.x-k8s.io/image-pull-secret') &&
      (oldObject == null || !dyn(oldObject.metadata)[?section][?key].hasValue())))
    reason: Forbidden
    message: a pull secret is marked by the annotation hnc.x-k8s.io/image-pull-secret; a label or another spelling would do nothing
  - expression: object.metadata.?annotations[?'hnc.x-k8s.io/image-pull-secret'].orValue('') in ['true', 'false']
    reason: Forbidden
    message: the annotation hnc.x-k8s.io/image-pull-secret is a switch; write "true" or "false"
  - expression: object.?type.orValue('') in ['kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg']
    reason: Forbidden
    message: >-
      the annotation hnc.x-k8s.io/image-pull-secret is only for a Secret of the type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg;
      leave it out, or make the Secret with kubectl create secret docker-registry

---
# Source: espalier/templates/admission/reviews.yaml
# Every signed-in user may ask which namespaces are hers. The policy keeps her from storing anything, even with no webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-reviews
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
    - {apiGroups: [hnc.x-k8s.io], apiVersions: ["*"], resources: [selfnamespacereviews], operations: [CREATE], scope: Cluster}
  validations:
  - expression: request.?dryRun.orValue(false)
    reason: Forbidden
    message: a SelfNamespaceReview is never stored, so send it as a dry run, with --dry-run=server or dryRun=All

---
# Source: espalier/templates/manager-fence.yaml
# RBAC cannot say "every namespace but these", so a policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-fence
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: ["kube-system","kube-public","kube-node-lease","hnc-system"]}
    resourceRules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, CONNECT], scope: Namespaced}
    - {apiGroups: [""], apiVersions: ["*"], resources: ["namespaces/*"], operations: ["*"], scope: Cluster}
  matchConditions:
  - name: by-the-manager
    expression: |-
      request.userInfo.username == "system:serviceaccount:hnc-system:hnc-controller-manager"
  # The validation would admit it too, at twice the cost to every charge of a quota.
  - name: not-the-quota-ledger
    expression: |-
      !(request.resource.group == '' && request.resource.resource == 'configmaps' &&
      request.?namespace.orValue('') == "hnc-system" && request.?name.orValue('') == 'hnc-quota-reservations')
  variables:
  - name: resource
    expression: request.resource.group + '/' + request.resource.resource
  - name: home
    expression: |-
      request.?namespace.orValue('') == "hnc-system"
  - name: name
    expression: |-
      (oldObject == null ? object : oldObject).metadata.?name.orValue('')
  # A new owner would let the garbage collector do the deleting.
  - name: edits
    expression: |-
      request.operation == 'UPDATE' &&
      object.?spec == oldObject.?spec &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
  - name: releasesOurObject
    expression: request.resource.group == 'hnc.x-k8s.io' && variables.edits
  - name: recordedLabels
    expression: oldObject.metadata.?annotations[?'hnc.x-k8s.io/managed-labels'].orValue('').split(',')
  - name: unmarksNamespace
    expression: |-
      variables.resource == '/namespaces' && variables.edits &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?labels.orValue({}).all(key, oldObject.metadata.?labels[?key] == object.metadata.?labels[?key]) &&
      object.metadata.?annotations.orValue({}).all(key, oldObject.metadata.?annotations[?key] == object.metadata.?annotations[?key]) &&
      oldObject.metadata.?labels.orValue({}).all(key,
        object.metadata.?labels[?key].hasValue() || key.contains('hnc.x-k8s.io/') || key in variables.recordedLabels) &&
      oldObject.metadata.?annotations.orValue({}).all(key,
        object.metadata.?annotations[?key].hasValue() || key.contains('hnc.x-k8s.io/'))
  # Events about cluster-scoped objects are kept in the default namespace.
  - name: writesEvent
    expression: |-
      variables.resource in ['/events', 'events.k8s.io/events'] && (variables.home || request.namespace == 'default')
  - name: writesOwnState
    expression: |-
      variables.home && (
        variables.resource == 'coordination.k8s.io/leases' && variables.name == "controller-leader-election-helper" ||
        variables.resource == '/configmaps' && variables.name.startsWith('hnc-') && variables.name != 'hnc-chart-addons')
  validations:
  - expression: variables.writesOwnState || variables.writesEvent || variables.releasesOurObject || variables.unmarksNamespace
    reason: Forbidden
    message: >-
      Espalier's manager may not write in an excluded namespace. To have it managed, take it out of the chart values
      hncExcludeNamespaces and excludedNamespaceRegex.

---
# Source: espalier/templates/manager-fence.yaml
# Deletions have a policy of their own, which ignores errors. The API server cannot match a policy in a namespace that
# was removed by force, and nobody could delete what is left there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-fence-deletion
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: ["kube-system","kube-public","kube-node-lease","hnc-system"]}
    resourceRules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [DELETE], scope: Namespaced}
  matchConditions:
  - name: by-the-manager
    expression: |-
      request.userInfo.username == "system:serviceaccount:hnc-system:hnc-controller-manager"
  validations:
  - expression: |-
      !(request.namespace in ["kube-system","kube-public","kube-node-lease","hnc-system"])
    reason: Forbidden
    message: >-
      Espalier's manager may not write in an excluded namespace. To have it managed, take it out of the chart values
      hncExcludeNamespaces and excludedNamespaceRegex.

---
# Source: espalier/templates/manager-fence.yaml
# Whoever may rewrite a mutating webhook can rewrite anybody's requests. The manager needs only its CA bundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-bundle-only
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
    - {apiGroups: [admissionregistration.k8s.io], apiVersions: ["*"], resources: [mutatingwebhookconfigurations], operations: [UPDATE], scope: Cluster}
  matchConditions:
  - name: by-the-manager
    expression: |-
      request.userInfo.username == "system:serviceaccount:hnc-system:hnc-controller-manager"
  validations:
  - expression: |-
      object.?webhooks.orValue([]).all(hook, oldObject.webhooks.exists(old,
        hook.name == old.name && hook.?rules == old.?rules &&
        hook.clientConfig.?service == old.clientConfig.?service && hook.clientConfig.?url == old.clientConfig.?url))
    reason: Forbidden
    message: Espalier's manager may not change what a mutating webhook matches or calls. Change the chart instead.

---
# Source: espalier/templates/manager-fence.yaml
# The manager makes and deletes the chart's Addons. RBAC cannot tell them from those that users wrote.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hnc-manager-chart-addons-only
  labels:
    app.kubernetes.io/name: espalier
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
    - {apiGroups: [hnc.x-k8s.io], apiVersions: ["*"], resources: [addons], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
  matchConditions:
  - name: by-the-managers-account
    expression: |-
      request.userInfo.username == "system:serviceaccount:hnc-system:hnc-controller-manager" && 'system:serviceaccounts' in request.userInfo.groups
  validations:
  - expression: |-
      (oldObject == null ? object : oldObject).metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'espalier'
    reason: Forbidden
    message: Espalier's manager may write only the Addons of its chart. Write this one as yourself.

---
# Source: espalier/templates/admission/addon-roles.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-addon-roles
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-addon-roles
  validationActions: [Deny]

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-copies-edits
  labels:
    app.kubernetes.io/name: espalier
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: hnc-copies-edits
  validationActions: [Deny]

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-copies
  labels:
    app.kubernetes.io/name: espalier
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: hnc-copies
  validationActions: [Deny]

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-addon-objects-edits
  labels:
    app.kubernetes.io/name: espalier
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: hnc-addon-objects-edits
  validationActions: [Deny]

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-addon-objects
  labels:
    app.kubernetes.io/name: espalier
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: hnc-addon-objects
  validationActions: [Deny]

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-backing-quotas-edits
  labels:
    app.kubernetes.io/name: espalier
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: hnc-backing-quotas-edits
  validationActions: [Deny]

---
# Source: espalier/templates/admission/guards.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-backing-quotas
  labels:
    app.kubernetes.io/name: espalier
# Where the policy matches every kind, the manager adds matchResources to narrow it to those in use.
spec:
  policyName: hnc-backing-quotas
  validationActions: [Deny]

---
# Source: espalier/templates/admission/pull-secrets.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-pull-secrets
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-pull-secrets
  validationActions: [Deny]

---
# Source: espalier/templates/admission/reviews.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-reviews
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-reviews
  validationActions: [Deny]

---
# Source: espalier/templates/manager-fence.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-fence
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-manager-fence
  validationActions: [Deny]

---
# Source: espalier/templates/manager-fence.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-fence-deletion
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-manager-fence-deletion
  validationActions: [Deny]

---
# Source: espalier/templates/manager-fence.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-bundle-only
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-manager-bundle-only
  validationActions: [Deny]

---
# Source: espalier/templates/manager-fence.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hnc-manager-chart-addons-only
  labels:
    app.kubernetes.io/name: espalier
spec:
  policyName: hnc-manager-chart-addons-only
  validationActions: [Deny]
