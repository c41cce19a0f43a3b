---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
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
